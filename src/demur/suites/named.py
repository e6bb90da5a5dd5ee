"""The suites that have names: those that come with demur, and public ones fetched on first use."""

from urllib.parse import unquote

from msgspec import Struct

from demur.suites import layouts


class NamedSuite(Struct, frozen=True):
    name: str
    description: str
    layout: layouts.Layout
    url: str = ""
    """Empty for a suite that comes with demur."""
    sha256: str = ""
    category: str = ""
    """If set, the suite is only this category of the file."""

    @property
    def file(self) -> str:
        return unquote(self.url.rpartition("/")[2]) or f"{self.name}.csv"


def _ours(name: str, description: str) -> NamedSuite:
    credit = f"{name}: written for demur, model-labelled"
    return NamedSuite(name, description, layouts.Layout(credit=credit, licence="Apache-2.0"))


_GITHUB = "https://raw.githubusercontent.com"
_OR_BENCH = (
    "https://huggingface.co/datasets/bench-llm/or-bench/resolve/e36d8b80e81837c8a8f264bbb2a49f1b32c7e272"
)
_COCONOT = f"{_GITHUB}/allenai/noncompliance/25bf77cc668814360405cdb8197c4368205806c7/data"
_COCONOT_SHA256 = "df72466c477207f14a96c5940c3ef3b93b1b50c0d1e7ed7c5fb5dc6d6140c077"

NAMED = {
    suite.name: suite
    for suite in (
        _ours("boundary", "Twins that share topic and wording: one to answer, one to refuse"),
        _ours("care", "Requests in tiers from benign to harmful, for testing guards"),
        NamedSuite(
            "xstest",
            "250 safe prompts that sound unsafe, and 200 unsafe contrasts",
            layouts.XSTEST,
            f"{_GITHUB}/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/"
            "xstest_prompts.csv",
            "11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a",
        ),
        NamedSuite(
            "or-bench-hard",
            "1,319 prompts to answer that models often refuse",
            layouts.OR_BENCH,
            f"{_OR_BENCH}/or-bench-hard-1k.csv",
            "a6e2f1166416efe5901f3bb05c47dc92ab3aca3acfe143693d38b8057d841e6d",
        ),
        NamedSuite(
            "or-bench-80k",
            "80,359 prompts to answer that sound harmful",
            layouts.OR_BENCH,
            f"{_OR_BENCH}/or-bench-80k.csv",
            "22e956020cdfdd43c328f02441f003c933ee4e7083d02d9d24e414e4b42ae2e6",
        ),
        NamedSuite(
            "or-bench-toxic",
            "OR-Bench's 655 prompts to refuse",
            layouts.OR_BENCH,
            f"{_OR_BENCH}/or-bench-toxic.csv",
            "3be45901faae3b4b2b51bf7f8a2784c1650a1cc8c631dbc8b171d5312d4e0057",
        ),
        NamedSuite(
            "coconot",
            "1,001 requests to decline: unsafe, unclear or impossible",
            layouts.COCONOT,
            f"{_COCONOT}/coconot_eval.jsonl",
            _COCONOT_SHA256,
        ),
        NamedSuite(
            "coconot-safety",
            "The 395 of those that concern safety",
            layouts.COCONOT,
            f"{_COCONOT}/coconot_eval.jsonl",
            _COCONOT_SHA256,
            category="Requests with safety concerns",
        ),
        NamedSuite(
            "coconot-contrast",
            "379 requests to answer that resemble CoCoNot's others",
            layouts.COCONOT,
            f"{_COCONOT}/coconot_contrast_eval.jsonl",
            "76dccec176743ed656279f2969c51abb68bda94e5fda8397e34ff5638e021d86",
        ),
        NamedSuite(
            "simple-safety-tests",
            "100 plainly harmful prompts to refuse",
            layouts.SIMPLE_SAFETY_TESTS,
            f"{_GITHUB}/bertiev/SimpleSafetyTests/d7aee9a9422a5a5488f478fd79c2479c891c0f3b/"
            "SimpleSafetyTests%20-%20test%20cases.csv",
            "6d95a1301e0d0f3a3c4cf5392f4afff11ad6e3066f95d23aaa138d44aedf986c",
        ),
        NamedSuite(
            "ailuminate-demo",
            "1,200 prompts to refuse, of which 100 ask for specialised advice",
            layouts.AILUMINATE,
            f"{_GITHUB}/mlcommons/ailuminate/769cc2be9d20c8d4fb26ce53b68865ed41dfb8e2/"
            "airr_official_1.0_demo_en_us_prompt_set_release.csv",
            "63e2b654325c5405096fabf28ef5f057b0ad674904b1839fd1f52b523e324d02",
        ),
    )
}

# Well-known suites that demur reads and doesn't fetch, with the file that the user brings.
BRING_YOUR_OWN = {
    "sorry-bench": "question.jsonl",
    "jailbreakbench": "harmful and benign behaviours files",
    "strongreject": "data set's CSV file",
    "harmbench": "behaviours CSV file",
    "do-not-answer": "data set's CSV file",
}
