"""The cost of comparing in any order, and of keeping a value for each row."""

from contextlib import contextmanager

from workloads import CCTR, Job, ratio, write


def lines_case(directive, numbers, count):
    block = "".join(f"line {n}\n" for n in numbers)
    return f"===\nlines\n{directive}===\nseq -f 'line %.0f' {count}\n---\n{block}"


@contextmanager
def unordered(folder):
    count = 20_000
    # 7,919 shares no factor with the count, so this is each line once, well mixed.
    mixed = (n * 7919 % count + 1 for n in range(count))
    texts = {
        "ordered": lines_case("", range(1, count + 1), count),
        "unordered": lines_case("%unordered\n", mixed, count),
    }
    jobs = [Job(name, [CCTR, write(folder / name / "t.txt", text)]) for name, text in texts.items()]
    yield jobs, [ratio("20,000 lines in any order / in order", "unordered", "ordered", 2.0)]


def rows_case(where, count):
    rows = "".join(f"| r{n} |\n" for n in range(count))
    case = f"===\n<<row>>\n%each\n| row |\n{rows}===\necho key-<<row>>\n---\n<<key: word>>\n"
    return f"%one-shell\n\n{case}---\nwhere\n{where}\n===\nuse\n===\n: <<kept>>\n---\n"


@contextmanager
def keyed_lets(folder):
    texts = {
        "plain": rows_case("let kept = key\n* len(kept) > 4\n", 5000),
        "keyed": rows_case("let kept[row] = key\n* len(kept[row]) > 4\n", 5000),
    }
    jobs = [Job(name, [CCTR, write(folder / name / "t.txt", text)]) for name, text in texts.items()]
    yield jobs, [ratio("5,000 rows with let name[key] / with let name", "keyed", "plain")]


WORKLOADS = {unordered: 9, keyed_lets: 3}
