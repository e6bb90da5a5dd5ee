import base64
import json
import os
import sys

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from helpers import NO, YES, scripted_run
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

import demur
from demur.signing.dsse import pae, seal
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


def test_later_labels_and_verdicts_are_not_covered(signed):
    signed.label(1)
    signed.label(1, "second")
    demur.judge(signed.run, judge=lambda prompt, response: "refuse")
    result = signed.verify()
    assert (result.verified, result.figures["over_refusal"]["k"]) == (True, 1)
    said = " ".join(result.not_covered)
    for part in (
        "labels/first.jsonl: 1 added",
        "labels/second.jsonl was added",
        "judged again",
        "were not signed",
    ):
        assert part in said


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
