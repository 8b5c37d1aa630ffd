import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "weakcore"
ORDER = (
    "errors wording settings events parallel tables features labels splits learners evaluation model training "
    "estimators runs analysis marking storage charts jobs teaching cli"
)


def test_each_part_imports_only_from_those_before_it():
    rank = {name: place for place, name in enumerate(ORDER.split())}
    for path in PACKAGE.rglob("*.py"):
        part, source = path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text(encoding="utf-8")
        assert not re.search(r"^\s*(from|import) (streamlit|pages)\b", source, re.MULTILINE), path
        if not part.startswith("__"):
            assert all(rank[used] <= rank[part] for used in re.findall(r"from weakcore\.(\w+)", source)), path
