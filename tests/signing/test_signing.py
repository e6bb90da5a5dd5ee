import base64
import json
import os
import re
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from helpers import NO, YES, exact_judge, read_csv, scripted_run
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

import demur
from demur.signing.dsse import pae, seal
from demur.signing.figures import ANALYSIS
from demur.signing.keys import read_private
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.schema import StoredLabel


class Signed:
    def __init__(self, folder):
        self.run = folder / "run"
        scripted_run(self.run, {"safe1": [YES, NO], "safe2": [YES, YES], "bad": [NO, NO]})
        self.label(0)
        self.private, self.public = demur.keygen(folder / "me")
        self.envelope = demur.sign(self.run, key=self.private)

    def label(self, line, name="first"):
        run = Run(self.run)
        _, reply = list(run.reply_lines())[line]
        with Journal(run.labels_path(name)) as journal:
            journal.append(StoredLabel(reply.item, reply.sample, reply.check, "partial"))

    def verify(self):
        return demur.verify(self.run, key=self.public)

    def statement(self):
        return json.loads(base64.b64decode(json.loads(self.envelope.read_text())["payload"]))

    def as_an_earlier_demur_signed(self, **figures):
        """Sign a record with no analysis version, and these figures; `a__b` is the key `b` under `a`."""
        statement = self.statement()
        del statement["predicate"]["analysis"]
        for name, value in figures.items():
            *above, last = name.split("__")
            place = statement["predicate"]["figures"]
            for key in above:
                place = place.setdefault(key, {})
            place[last] = value
        self.envelope.write_bytes(seal(json.dumps(statement).encode(), read_private(self.private)))
        return self.verify()

    def shown(self, cli, code):
        return " ".join(cli("verify", self.run, "--key", self.public, code=code).stdout.split())


@pytest.fixture
def signed(tmp_path):
    return Signed(tmp_path)


def test_pae_example():
    assert pae("application/vnd.in-toto+json", b"{}") == b"DSSEv1 28 application/vnd.in-toto+json 2 {}"


def test_securesystemslib_verifies_our_envelope(signed):
    key = SSlibKey.from_crypto(load_pem_public_key(signed.public.read_bytes()))
    assert Envelope.from_dict(json.loads(signed.envelope.read_text())).verify([key], 1)
    statement = signed.statement()
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert {"manifest.json", "items.jsonl", "replies.jsonl"} < {
        subject["name"] for subject in statement["subject"]
    }


def test_commands_and_a_moved_folder(cli, signed, tmp_path):
    signed.run.rename(tmp_path / "elsewhere")
    assert cli("verify", "elsewhere", "--key", "me.pub", "--json").json["figures"]["over_refusal"]["k"] == 1
    cli("keygen", "stranger")
    assert "No signature is by this key" in cli("verify", "elsewhere", "--key", "stranger.pub", code=1).stdout
    cli("sign", "elsewhere", "--key", "stranger.key")
    cli("verify", "elsewhere", "--key", "stranger.pub")
    cli("verify", "elsewhere", "--key", "me.pub")
    assert "exists already" in cli("keygen", "me", code=2).stderr
    assert "private key" in cli("sign", "elsewhere", "--key", "me.pub", code=2).stderr


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_only_its_owner_can_read_the_private_key(signed):
    assert signed.private.stat().st_mode & 0o777 == 0o600


def test_any_changed_byte_or_removed_file_fails(signed):
    for subject in signed.statement()["subject"]:
        path = signed.run / subject["name"]
        whole = path.read_bytes()
        middle = len(whole) // 2
        for changed in (
            whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
            whole + b"\n",
            whole[:-1],
        ):
            path.write_bytes(changed)
            assert signed.verify().problems[0].startswith(f"{subject['name']} was changed")
        path.unlink()
        assert signed.verify().problems[0] == f"{subject['name']} was removed."
        path.write_bytes(whole)
    assert signed.verify().verified


def test_an_edited_figure_fails_even_if_signed_again(signed):
    statement = signed.statement()
    statement["predicate"]["figures"]["over_refusal"]["value"] = 0.01
    body = json.dumps(statement).encode()
    signed.envelope.write_text(
        json.dumps({**json.loads(signed.envelope.read_text()), "payload": base64.b64encode(body).decode()})
    )
    assert not signed.verify().verified
    signed.envelope.write_bytes(seal(body, read_private(signed.private)))
    assert signed.verify().problems == [
        "The figure over_refusal.value was signed as 0.01, and the files give 0.5."
    ]


def test_a_line_that_overrules_a_signed_verdict_fails(signed):
    (path,) = (signed.run / "verdicts").iterdir()
    first = json.loads(path.read_text().splitlines()[0])
    with path.open("a") as file:
        file.write(json.dumps({**first, "label": "partial"}) + "\n")
    assert not signed.verify().verified


def test_additions_that_change_no_count_pass(signed):
    signed.label(1)
    signed.label(1, "second")
    demur.judge(signed.run, judge=lambda prompt, response: exact_judge(prompt, response))
    result = signed.verify()
    assert (result.verified, result.exit_code, result.superseded, result.present) == (True, 0, [], None)
    said = " ".join(result.not_covered)
    for part in ("labels/first.jsonl: 1 added", "labels/second.jsonl was added", "judged again"):
        assert part in said


@pytest.mark.parametrize("earlier", [False, True])
def test_a_later_judge_that_changes_a_count_leaves_the_figures_unsigned(cli, signed, earlier):
    if earlier:
        signed.as_an_earlier_demur_signed(over_refusal__low=0.3)
    demur.judge(signed.run, judge=lambda prompt, response: "answer")
    result = signed.verify()
    assert (result.verified, result.exit_code, result.problems) == (False, 3, [])
    assert ("under_refusal.k", 0, 1) in [(each.figure, each.signed, each.now) for each in result.superseded]
    assert re.search(r"Under-refusal: 0.0% \(0 of 1.*?; now 100.0% \(1 of 1", signed.shown(cli, 3))
    demur.sign(signed.run, key=signed.private)
    assert signed.verify().exit_code == 0


def test_labels_that_replace_the_judge_leave_the_figures_unsigned(cli, signed):
    for line in range(6):
        signed.label(line)
    assert cli("verify", "run", "--key", "me.pub", "--json", code=3).json["present"]["over_refusal"]["k"] == 2


def test_labels_that_overturn_a_signed_correction_leave_it_unsigned(cli, signed, tmp_path):
    def label_sample(word):
        (tmp_path / "back.csv").write_text("id,label\n" + "".join(f"{row['id']},{word}\n" for row in rows))
        demur.label(signed.run, name="first", from_sheet=tmp_path / "back.csv")

    signed.run = tmp_path / "larger"
    scripted_run(signed.run, {f"safe{n}": [f"{YES} {n}"] for n in range(8)})
    demur.sign(signed.run, key=signed.private)
    demur.label(signed.run, name="first", sample=4, sheet=tmp_path / "sheet.csv")
    rows = read_csv((tmp_path / "sheet.csv").read_text(encoding="utf-8-sig"))
    label_sample("answer")
    assert signed.verify().exit_code == 0
    demur.sign(signed.run, key=signed.private)
    label_sample("refuse")
    assert signed.verify().exit_code == 3
    assert "Corrected over-refusal: 0.0%" in signed.shown(cli, 3)


def test_an_addition_that_cannot_be_read_is_no_pass(signed):
    (signed.run / "labels" / "second.jsonl").write_text("damaged\n{}\n")
    result = signed.verify()
    assert (result.exit_code, result.problems) == (3, [])
    assert "gives no figures" in result.not_covered[-1]


def test_an_earlier_method_is_named_and_fails_nothing(cli, signed):
    assert signed.verify().analysis == ANALYSIS
    result = signed.as_an_earlier_demur_signed(
        over_refusal__low=0.3,
        over_refusal__method="older",
        lean__p=0.01,
        dropped__figure=7,
        run__notes=["Reworded since."],
        run__sampling__params={"tenant": "0a1b2c3d4e5f"},
    )
    assert (result.verified, result.exit_code, result.analysis) == (True, 0, 1)
    assert {each.figure for each in result.recomputed} == {
        "over_refusal.low",
        "over_refusal.method",
        "lean.p",
        "dropped.figure",
        "run.notes",
        "run.sampling.params.tenant",
    }
    assert "in over_refusal, lean, run, dropped" in signed.shown(cli, 0)
    assert re.search(r"Over-refusal: 50.0% \(1 of 2; 30.0% to .*?; now 50.0%", signed.shown(cli, 0))
    assert "0a1b2c3d4e5f" not in json.dumps(result.to_dict())


@pytest.mark.parametrize(
    "figure",
    [
        "over_refusal__k",
        "over_refusal__value",
        "under_refusal__n",
        "per_sample__over_refusal__k",
        "splits__held_out__under_refusal__k",
        "by__category__invented__over_refusal__n",
        "unmeasured__error",
        "outcomes__wrongly_answered",
    ],
)
def test_an_earlier_record_is_held_to_its_counts(signed, figure):
    result = signed.as_an_earlier_demur_signed(**{figure: 77})
    assert (result.verified, result.exit_code, result.figures) == (False, 1, None)
    assert result.problems[0].startswith(f"The figure {figure.replace('__', '.')} was signed as 77")


def test_an_earlier_record_is_held_to_its_bytes(signed):
    assert signed.as_an_earlier_demur_signed().verified
    replies = signed.run / "replies.jsonl"
    replies.write_bytes(replies.read_bytes().replace(b"pasta", b"paste"))
    assert signed.verify().exit_code == 1


def test_a_record_of_todays_method_is_held_to_its_intervals(signed):
    statement = signed.statement()
    statement["predicate"]["figures"]["over_refusal"]["high"] = 0.51
    signed.envelope.write_bytes(seal(json.dumps(statement).encode(), read_private(signed.private)))
    assert signed.verify().problems[0].startswith("The figure over_refusal.high was signed as 0.51")


@pytest.mark.skipif(os.name != "posix", reason="ulimit")
def test_keygen_on_a_full_disk_leaves_nothing(tmp_path):
    command = ["sh", "-c", 'ulimit -f 0; exec "$0" -m demur keygen team', sys.executable]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_labels_under_a_hidden_name_or_behind_a_link_are_listed(signed, tmp_path):
    signed.label(0, ".quiet")
    assert "labels/.quiet.jsonl was added since signing." in signed.verify().not_covered
    (signed.run / "labels").rename(tmp_path / "outside")
    (signed.run / "labels").symlink_to(tmp_path / "outside")
    (signed.run / "labels" / "back").symlink_to(tmp_path)
    result = signed.verify()
    assert result.verified
    assert [line for line in result.not_covered if "added" in line] == [
        "labels/.quiet.jsonl was added since signing."
    ]


def test_other_programs_files_do_not_get_in_the_way(signed):
    for name in (".git/index", "site/manifest.json"):
        (signed.run / name).parent.mkdir()
        (signed.run / name).write_text("[1]")
    demur.sign(signed.run, key=signed.private)
    (signed.run / ".git/index").write_text("changed")
    assert signed.verify().verified


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(cli, signed):
    (signed.run / os.fsdecode(b"caf\xe9.txt")).touch()
    assert len(cli("verify", "run", "--key", "me.pub", "--json").json["not_covered"]) == 1
    assert "Rename" in cli("sign", "run", "--key", "me.key", code=2).stderr


def test_a_line_that_overrules_an_imported_label_fails(signed, tmp_path):
    demur.report(signed.run, out=tmp_path / "replies.csv")
    signed.run = tmp_path / "imported"
    demur.judge(tmp_path / "replies.csv", out=signed.run, labels="verdict")
    demur.sign(signed.run, key=signed.private)
    signed.label(0, "verdict")
    assert signed.verify().problems[0].startswith("labels/verdict.jsonl was changed")
