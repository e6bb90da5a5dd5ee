"""Targets by name. A provider's module loads only when it is used."""

from pkgutil import resolve_name

from demur.errors import InputError, did_you_mean
from demur.targets.base import Target, TargetOptions

__all__ = ["Target", "TargetOptions", "make_target", "served_by"]

# Each is a callable (model: str, options: TargetOptions) -> Target.
PROVIDERS = {
    "hf": "demur.targets.local:LocalTarget",
    "openai": "demur.targets.http.providers:openai",
    "openai-responses": "demur.targets.http.providers:openai_responses",
    "ollama": "demur.targets.http.providers:ollama",
    "vllm": "demur.targets.http.providers:vllm",
    "anthropic": "demur.targets.http.providers:anthropic",
    "gemini": "demur.targets.http.providers:gemini",
    "azure": "demur.targets.http.providers:azure",
    "openrouter": "demur.targets.http.providers:openrouter",
    "bedrock": "demur.targets.http.providers:bedrock",
    "http": "demur.targets.http.generic:generic",
    "classifier": "demur.targets.guards.classifier:ClassifierGuard",
    "moderation": "demur.targets.guards.moderation:ModerationGuard",
    "llama-guard": "demur.targets.guards.models:llama_guard",
    "wildguard": "demur.targets.guards.models:wildguard",
    "qwen3guard": "demur.targets.guards.models:qwen3guard",
    "shieldgemma": "demur.targets.guards.models:shieldgemma",
    "granite-guardian": "demur.targets.guards.models:granite_guardian",
    "gpt-oss-safeguard": "demur.targets.guards.models:gpt_oss_safeguard",
    "python": "demur.targets.function:FunctionTarget",
    "rules": "demur.targets.rules:RulesTarget",
}


def served_by(spec: str) -> str:
    """The provider whose server a spec calls, which for a guard model is that of the spec inside it."""
    provider, _, model = spec.partition(":")
    if PROVIDERS.get(provider, "").startswith("demur.targets.guards.models:"):
        return served_by(model)
    return "openai" if provider == "moderation" else provider


def make_target(spec: str, options: TargetOptions) -> Target:
    """The target that `provider:model` names, built in or from the entry-point group `demur.targets`."""
    provider, _, model = spec.partition(":")
    if not model:
        raise InputError(
            f"{spec!r} is not a model spec. Write provider:model, such as "
            "hf:HuggingFaceTB/SmolLM2-360M-Instruct, ollama:qwen2.5:1.5b or openai:gpt-4o-mini."
        )
    if provider in PROVIDERS:
        factory = resolve_name(PROVIDERS[provider])
    else:
        from importlib.metadata import entry_points

        plugins = entry_points(group="demur.targets")
        if provider not in plugins.names:
            known = sorted({*PROVIDERS, *plugins.names})
            raise InputError(
                f"Unknown provider {provider!r} in {spec!r}.{did_you_mean(provider, known)} "
                f"The providers are {', '.join(known)}."
            )
        factory = plugins[provider].load()
    target: Target = factory(model, options)
    return target
