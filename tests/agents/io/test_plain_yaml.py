import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agents.io.plain_yaml import read_yaml, read_yaml_file
from tablanette_env import TablanetteError

CLEAN = "total_steps: 1000000\nppo:\n  learning_rate: 0.001  # Tablić\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", " \t\n").encode(),
        CLEAN.replace(": ", ":\t").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.replace("1000000", "1_000_000").replace("0.001", "1e-3").encode(),
        CLEAN.replace("1000000", "1E6").replace("0.001", ".001").encode(),
        f"---\n{CLEAN}---\n".encode(),
        b'{"total_steps": 1000000, "ppo": {"learning_rate": 1e-3}}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    expected = {"total_steps": 1_000_000, "ppo": {"learning_rate": 0.001}}
    assert read_yaml_file(tmp_path / "a.yaml") == expected


WORDS = st.text("abc xyz:#-", max_size=8)
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | WORDS


@given(st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner)))
def test_it_reads_what_pyyaml_writes(data):
    assert read_yaml(yaml.safe_dump(data), "test") == data


def test_aliases_merges_and_leading_zeros():
    text = "a: &a {x: 010, y: '1e3'}\nb: {<<: *a, y: 2}"
    assert read_yaml(text, "test") == {"a": {"x": 10, "y": "1e3"}, "b": {"x": 10, "y": 2}}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: 2\na: 3", 'line 3: the key "a" is repeated'),
        (b"a: {b: 1, b: 1}", "is repeated"),
        (BOMB.encode(), "aliases expanded, this is past the limit of 10,000"),
        (TOWER.encode(), "limit of 20 levels"),
        (b"[" * 50_000, "limit of 20 levels"),
        (b"a: &a [*a]", "no finished"),
        (b"#" * 100_001, "limit of 100,000 bytes"),
        (b"a: !!python/object/apply:os.getcwd []", "not plain data"),
        (b"a:\n\tb: 1", "line 2.*spaces, not tabs"),
        (b"a: [1", "not valid YAML"),
        (b"a: 1\n---\nb: 2", "second document"),
        ("a: 1\n# Tablić".encode("cp1250"), "line 2: this is not UTF-8"),
        (b"a: \x00", "control characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(TablanetteError, match=message):
        read_yaml_file(tmp_path / "a.yaml")
