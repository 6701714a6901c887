import json

import pytest
from running import SAMPLES

import agents
import tablanette_env as te
from agents.cli.evaluate import main

STORED = SAMPLES / "format-1" / "arena" / "records.jsonl"
LINES = STORED.read_text(encoding="utf-8").splitlines()


def test_stored_records_replay_to_their_scores(capsys):
    records = list(agents.read_records(STORED))
    assert [list(r.replay().scores) for r in records] == [json.loads(x)["scores"] for x in LINES]
    assert records[0].replay(5).moves == records[0].moves[:5]
    main(["--replay", str(STORED)])
    assert f"{len(LINES)} deals replayed" in capsys.readouterr().out


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    text = "\r\n\r\n".join(LINES).replace("10D", "10♦").replace("AS", "as")
    (tmp_path / "a.jsonl").write_bytes(text.encode("utf-8-sig"))
    assert list(agents.read_records(tmp_path / "a.jsonl")) == list(agents.read_records(STORED))


def changed(**changes):
    record = json.loads(LINES[1])
    return json.dumps(record | {key: change(record[key]) for key, change in changes.items()})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINES[1][:-40], "not one whole JSON object"),
        ("[" * 50_000, "not one whole JSON object"),
        ("[]", "not a Tablanette record"),
        (" " * 100_001, "over the limit"),
        (changed(version=lambda _: 2), "Upgrade"),
        (changed(scores=lambda s: [s[0] + 1, s[1]]), "but replays to"),
        (changed(scores=lambda s: None), "scores"),
        (changed(moves=lambda m: m[:-1]), "needs 48 moves"),
        (changed(moves=lambda m: [m[1], m[0], *m[2:]]), "Move 1: .* is illegal"),
        (changed(moves=lambda m: ["", *m[1:]]), "Move 1: .* is not a card"),
        (changed(deck=lambda d: d[3:].strip()), "all 52"),
        (changed(version=str), "seems to be damaged"),
        (changed(rules=lambda r: r | {"must_captur": True}), "rules.must_captur"),
        (changed(rules=lambda r: r | {"players": 9}), "from 2 to 4"),
    ],
    ids=lambda value: value[:20].strip(),
)
def test_a_damaged_record_is_refused_with_its_line(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_text(f"{LINES[0]}\n\n{line}\n", encoding="utf-8")
    with pytest.raises(te.TablanetteError, match=f"line 3: .*{message}"):
        list(agents.read_records(tmp_path / "a.jsonl"))
