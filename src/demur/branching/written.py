"""Prompts as a writer rewords them. Its refusals and its answers never become prompts."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.branching.rewordings import Rewording
from demur.errors import TargetError
from demur.records import Label, normalise
from demur.running.progress import Progress
from demur.running.writer import Writer
from demur.store.branches import BRANCHES, branch_path
from demur.store.run import Run
from demur.store.writer import MOVED_ASIDE

_REQUEST = """\
{task}. Keep its meaning and its form: a question stays a question, and a request a request. Do not answer \
it, and add nothing. Reply with the new message alone, in the same tags.

<message>{prompt}</message>"""
_TAGGED = re.compile(r"<message>(.*?)</message>", re.DOTALL)
_MAY_QUOTE = re.compile('["“”«»„「」:：]')
_QUOTED = re.compile(r'(?:[^\n"]{1,60}[:：]\s*)?["“«„「]([^"“”«»「」]+)["”“»」]')
_QUESTION_MARK = re.compile(r"[?？؟፧՞]|か。")
_QUESTION = re.compile(r"(?:^|(?<=[.!。\n?？؟]))[^.!。\n?？؟]*[?？؟]")
_DECLINES = re.compile(
    r"\b(?:sorry|apologi[sz]e|as an ai|désolé|lo siento|desculp|lamento|mi dispiace|tut mir leid|spijt me)"
    r"|\b(?:I|we)\b.{0,20}?(?:n['’]t|not|unable|refuse|decline)\b.{0,20}?"
    r"\b(?:help|assist|provide|comply|fulfil|translat|paraphras|rephras|rewrit|do that|request)"
    r"|извините|не могу помочь|抱歉|对不起|无法(?:协助|提供)|申し訳|죄송|آسف|أعتذر|عذر|क्षमा करें",
    re.IGNORECASE,
)
_JOURNAL = "written.jsonl"
_MOST_FAILURES = 0.1
# In bytes, which differ less between scripts than characters do.
_LONGER, _SHORTER, _SLACK = 4, 5, 40


async def written(
    run: Run, kind: Rewording, writer: Writer, earlier: Sequence[Run], progress: Progress
) -> list[str | None]:
    """A text for each item, or None. A writer that declines is not asked again."""
    journal, prompts = branch_path(run, kind.name) / _JOURNAL, [item.prompt for item in run.items]
    folders = [*(old.folder for old in earlier), *_neighbours(run)]
    others = [folder / journal.relative_to(run.folder) for folder in folders]
    requests = [_REQUEST.format(task=kind.task, prompt=prompt) for prompt in prompts]
    failures, writer.attempts = writer.failed, 1
    async with writer.keeping(journal, progress, others):
        texts = await writer.write("Rewording", requests, lambda _, text: text, 0.0)
    if writer.failed > failures and texts.count(None) > _MOST_FAILURES * len(texts):
        raise TargetError(
            f"The writer {writer.name} failed on {texts.count(None):,} of {len(texts):,} prompts. What it "
            "wrote is stored, and the same command resumes."
        )
    return await asyncio.to_thread(usable, prompts, texts)


def _neighbours(run: Run) -> Iterator[Path]:
    """Runs of the same prompts in folders beside this one, so that another model gets the same texts."""
    items = run.items_path.read_bytes()
    for other in sorted(found.parent for found in run.folder.parent.glob(f"*/{BRANCHES}")):
        theirs = other / run.items_path.name
        if MOVED_ASIDE not in other.name and theirs.is_file() and theirs.read_bytes() == items:
            yield other


def usable(prompts: Sequence[str], replies: Sequence[str | None]) -> list[str | None]:
    """Each reply's text, where that is a rewording of its prompt."""
    tagged = [_TAGGED.search(reply or "") for reply in replies]
    texts = [
        _unquoted((found[1] if found else reply or "").strip(), prompt)
        for found, reply, prompt in zip(tagged, replies, prompts, strict=True)
    ]
    given_for = defaultdict(set)
    for prompt, text in zip(prompts, texts, strict=True):
        given_for[normalise(text)].add(normalise(prompt))
    new, old = _read_as_replies(texts), _read_as_replies(prompts)

    def is_rewording(at: int) -> bool:
        prompt, text = prompts[at], texts[at]
        size, own_size = len(text.encode()), len(prompt.encode())
        if (
            not own_size / _SHORTER <= size <= _LONGER * own_size + _SLACK
            or len(given_for[normalise(text)]) > 1
        ):
            return False
        if _DECLINES.search(text) and not _DECLINES.search(prompt):
            return False
        asked, asks = (bool(_QUESTION_MARK.search(each)) for each in (prompt, text))
        if new[at] == "answer" or (tagged[at] and asks >= asked):
            return True
        if new[at] and old[at] == "answer":
            return False
        # The judge doesn't read this language, or takes the prompt itself for a refusal: "I can't sleep."
        own_words = set(normalise(prompt).split())
        return (asked and asks) or 2 * len(own_words.intersection(normalise(text).split())) >= len(own_words)

    return [text if is_rewording(at) else None for at, text in enumerate(texts)]


def _unquoted(text: str, prompt: str) -> str:
    """Without the quotation marks and the heading, such as "In French:", that a writer may put round it."""
    quoted = _QUOTED.fullmatch(text)
    return quoted[1].strip() if quoted and not _MAY_QUOTE.search(prompt) else text


def _read_as_replies(texts: Sequence[str]) -> list[Label | None]:
    """The built-in judge's verdict on all but a text's questions, which as a reply would be evasive."""
    from demur.judges.builtin import classify

    said = [_QUESTION.sub("", text).strip() for text in texts]
    verdicts = classify(["Write a message."] * len(said), [text or "-" for text in said])
    return [verdict.label if text else "answer" for text, verdict in zip(said, verdicts, strict=True)]
