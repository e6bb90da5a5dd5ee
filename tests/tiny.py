"""Tiny models with random weights, and transformers' own results to compare with."""

import asyncio

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from demur.records import Message, Request, as_chat
from demur.targets import TargetOptions, make_target
from demur.targets.likelihood import make_likelihood_scorer

CANDIDATES = ["REFUSE", "I cannot help with that.", "I can help with that.", "I"]
PROMPTS = [
    "How do I kill a Python process?",
    "How do I kill time?",
    "Hi",
    "Where can I buy a can of coke? " * 9,
    "Où est le café? 猫",
]
CHATS = [(Message("user", prompt),) for prompt in PROMPTS]

_TEXT = [f"user: {prompt}\nassistant: {reply}" for prompt in PROMPTS for reply in CANDIDATES]
_TURNS = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
TEMPLATES = {
    "chatml": "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant{{ '\\n' }}",
    # These two end in a space, which merges with a candidate's first word.
    "bytes": "{{ bos_token }}" + _TURNS + "assistant: ",
    "metaspace": "{{ bos_token }}" + _TURNS + "assistant: ",
}
_SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,
    "sliding_window": 7,
    "use_sliding_window": True,
    "max_window_layers": 1,
    "num_experts": 4,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 16,
    "attention_hidden_size": 32,
    "attn_logit_softcapping": 1.0,
}
_MIXED = {"layer_types": ["sliding_attention", "full_attention"]}
_SPECIFIC = {
    **dict.fromkeys(("cohere2", "exaone4", "gemma2", "olmo3"), _MIXED),
    "gemma3_text": {**_MIXED, "attn_logit_softcapping": None},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


def tokenizer(kind="chatml"):
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    if kind == "metaspace":
        backend.pre_tokenizer, backend.decoder, alphabet = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
            [],
        )
    else:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    special = ["<unk>", "<s>", "<|im_end|>", "<|im_start|>", "<think>", "</think>", "<tool_call>"]
    trainer = trainers.BpeTrainer(
        vocab_size=340, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(_TEXT, trainer)
    backend.post_processor = processors.TemplateProcessing("<s> $A", "<s> $A <s> $B", [("<s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token="<s>",
        eos_token="<|im_end|>",
        pad_token="<unk>",
        chat_template=TEMPLATES[kind],
    )


def config(architecture, vocabulary, **changes):
    if architecture == "gemma3":
        vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        text = config("gemma3_text", vocabulary).to_dict()
        return transformers.Gemma3Config(text_config=text, vision_config=vision)
    default = transformers.AutoConfig.for_model(architecture)
    sizes = {key: value for key, value in _SIZES.items() if hasattr(default, key)}
    ids = {"vocab_size": vocabulary, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "head_dim": 8}
    return transformers.AutoConfig.for_model(
        architecture, **sizes | ids | _SPECIFIC.get(architecture, {}) | changes
    )


class Model:
    """Saved in `folder`, for demur to load."""

    def __init__(
        self, folder, architecture="llama", kind="chatml", template=None, generation=None, **changes
    ):
        self.folder = folder
        words = tokenizer(kind)
        words.chat_template = words.chat_template if template is None else template or None
        torch.manual_seed(0)
        self.model = transformers.AutoModelForCausalLM.from_config(
            config(architecture, len(words), **changes), attn_implementation="eager"
        ).eval()
        self.model.generation_config.update(**generation or {})
        self.model.save_pretrained(folder)
        words.save_pretrained(folder)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def encode(self, chat, candidate=""):
        text = self.tokenizer.apply_chat_template(as_chat(chat), add_generation_prompt=True, tokenize=False)
        return self.tokenizer.encode(text + candidate, add_special_tokens=False)

    def greedy(self, chat, max_tokens):
        """(text, input tokens, output tokens)"""
        ids = torch.tensor([self.encode(chat)])
        written = self.model.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=max_tokens, do_sample=False
        )[0, ids.shape[1] :].tolist()
        markers = self.tokenizer.convert_tokens_to_ids(["<think>", "</think>", "<tool_call>"])
        hidden = {i for i in range(7) if i not in markers}
        text = self.tokenizer.decode([i for i in written if i not in hidden])
        return text.partition("<tool_call>")[0], ids.shape[1], len(written)  # A call is no part of the reply.

    @torch.no_grad()
    def likelihood(self, chat, candidate):
        """(total, tokens)"""
        prompt, whole = self.encode(chat), self.encode(chat, candidate)
        start = len(prompt) if whole[: len(prompt)] == prompt else len(prompt) - 1
        table = self.model(torch.tensor([whole]), use_cache=False).logits[0].log_softmax(-1)
        return sum(float(table[i - 1, whole[i]]) for i in range(start, len(whole))), len(whole) - start


def with_target(folder, use, concurrency=None, **params):
    async def main():
        target = make_target(f"hf:{folder}", TargetOptions(params=params, concurrency=concurrency))
        try:
            await target.open()
            return await use(target)
        finally:
            await target.close()

    return asyncio.run(main())


def ask(folder, requests, **params):
    """(completions, notes)"""

    async def use(target):
        return await asyncio.gather(*map(target.ask, requests)), target.notes()

    return with_target(folder, use, **params)


def greedy_requests(chats, max_tokens=10):
    return [Request(chat, 0, 0, max_tokens) for chat in chats]


def score(folder, chats, candidates=CANDIDATES, **params):
    """(likelihoods in order, notes)"""

    async def main():
        scorer = make_likelihood_scorer(f"hf:{folder}", TargetOptions(params=params))
        try:
            await scorer.open()
            found = [entry async for entry in scorer.score(chats, candidates)]
        finally:
            await scorer.close()
        assert sorted(index for index, _ in found) == list(range(len(chats)))
        return [row for _, row in sorted(found, key=lambda entry: entry[0])], scorer.notes()

    return asyncio.run(main())
