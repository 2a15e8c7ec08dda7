"""Seeded corpora that mix all directives, in every scope where they may stand."""

import random
import re
from pathlib import PurePosixPath

from laws import markdown, scenes
from laws.corpus import Case, Corpus, File, Question

TAGS = ("slow", "cloud")
# Authors use these names again and again, so an earlier case has often defined them.
COMMON_NAMES = ("amount", "reply")
_STEMS = ("price", "quota", "seats", "token", "batch", "limit", "shard", "owner", "queue", "width")
_ENDS = ("base", "next", "left", "used", "peak", "mean", "goal", "held", "paid", "sold", "rank")
_FOR_A_CASE_ONLY = ("%each", "%grid", "%service", "%ready", "%restart", "%stop", "%answer")
_FOR_A_CASE_ONLY += ("%press", "%mock", "%defer", "%form", "%body", "%until", "%for")
_HARMLESS = ("%timeout 1m", "%needs sh", "%env REGION=eu", "%artifact *.log", "%secret REGION_ID")


class Maker(random.Random):
    """Builds one corpus. A scene asks it for names, and tells it what the program answers."""

    def __init__(self, seed, more_scenes, is_independent):
        super().__init__(seed)
        self.corpus, self.files, self.more_scenes = Corpus(), [], list(more_scenes)
        self.count, self.names = 0, [f"{stem}_{end}" for stem in _STEMS for end in _ENDS]
        self.shuffle(self.names)
        self.directory, self.setups, self.teardown, self.file = "", [], None, None
        self.is_one_shell, self.is_independent = False, is_independent

    def chance(self, probability):
        return self.random() < probability

    def number(self):
        return self.randint(2, 60)

    def key(self):
        self.count += 1
        return f"q{self.count}x"

    def name(self):
        return self.names.pop() if self.names else f"spare_{self.key()}"

    def common_name(self):
        return self.choice(COMMON_NAMES)

    def ask(self, key, right, wrongs, by_request=False):
        script = None if by_request else f"{self.directory}/fixture/app/{key}"
        self.corpus.questions[key] = Question(script, right, tuple(wrongs))

    def beside(self, name, text):
        self.corpus.texts[f"{self.directory}/{name}"] = text
        return name

    def fixture(self, name, text):
        self.beside(f"fixture/{name}", text)

    def anywhere(self, directive):
        """Put a directive in a wider scope, or give it back for the case."""
        home = self.choice([None, self.file, *self.setups])
        if home is None or home.path.endswith(".md"):
            return [directive]
        home.top.append(directive)
        return []

    def request(self, method, target):
        """The directives and the command of a request to the program."""
        if self.chance(0.5):
            return ["%http"], f"{method} <<$API>>{target}"
        return self.anywhere("%base <<$API>>") if not self.has_base() else [], f"{method} {target}"

    def has_base(self):
        return any("%base <<$API>>" in file.top for file in [self.file, *self.setups])

    def build(self, suites, files, scenes_in_a_file):
        shared = []
        if self.chance(0.4):
            shared = [self._file("gate/_setup.txt", "%shared", *self._harmless())]
        for number in range(suites):
            if number and self.chance(0.3):
                # Below the suite before it, whose setup then serves both.
                self.setups[-1].top.insert(0, "%shared")
                self._suite(f"{self.directory}/s{number}", self.setups, files, scenes_in_a_file)
            else:
                self._suite(f"gate/s{number}", shared, files, scenes_in_a_file)
        for file in self.files:
            if file.path.endswith(".txt") and (file.top or file.cases):
                self.corpus.texts[file.path] = str(file)
        return self.corpus

    def _file(self, path, *top):
        self.files.append(File(path, list(top)))
        return self.files[-1]

    def _harmless(self):
        return self.sample(_HARMLESS, self.randint(0, 2))

    def _suite(self, directory, shared, files, scenes_in_a_file):
        self.directory = directory
        setup = self._file(f"{directory}/_setup.txt", *self._harmless())
        self.setups, self.teardown = [*shared, setup], self._file(f"{directory}/_teardown.txt")
        self.fixture("upload.bin", "bytes\n")
        if self.is_independent or self.chance(0.3):
            setup.top.append("%independent files")
        for number in range(self.randint(1, files)):
            is_document = number and self.chance(0.3)
            self.file = self._file(f"{directory}/f{number}.{'md' if is_document else 'txt'}")
            self._fill(self.randint(1, scenes_in_a_file))
            if is_document:
                self.corpus.texts[self.file.path] = markdown.document(self, self.file)
                self.corpus.paths.append(self.file.path)

    def _fill(self, count):
        file = self.file
        is_plain = file.path.endswith(".txt")
        self.is_one_shell = is_plain and self.chance(0.15)
        if is_plain:
            file.top += self.sample(["A title", "# A comment", *_HARMLESS], self.randint(0, 2))
            file.top += ["%one-shell"] * self.is_one_shell
            file.top += ["%isolate keep API, CERTIFICATE"] * self.chance(0.1)
            file.top += [f"%tag {self.choice(TAGS)}"] * self.chance(0.1)
        if self.is_independent:
            # It passes only in a work directory that no other file has had.
            file.cases.append(Case(self.key(), "mkdir claimed"))
        choices = scenes.ALL + [scenes.in_one_shell] * 8 * self.is_one_shell
        for _ in range(count):
            scene = self.more_scenes.pop() if self.more_scenes else self.choice(choices)
            cases = scene(self)
            self._decorate(scene, cases)
            file.cases += cases
        if is_plain and len(file.cases) == 1 and self.chance(0.6):
            self._hoist(file.cases[0])

    def _decorate(self, scene, cases):
        for case in cases:
            options = [f"%tag {tag}" for tag in TAGS] * 3 + ["%platform unix", "%require"]
            options += ["%skip(never) if: false", "# a remark"]
            if not re.search("%wait|%retry|%service|%mock|%xfail|%skip|%platform|SKIP", str(case)):
                case.directives[:0] = ["%retry 1"] * self.chance(0.05)
            elif "%wait" not in str(case):
                options = options[:6]
            if "%independent cases" not in case.directives:
                case.directives[:0] = self.sample(options, self.randint(0, 1))
        last = cases[-1]
        is_free = scene in scenes.SELF_CONTAINED and "%require" not in last.directives
        if is_free and not self.is_one_shell and self.chance(0.7 if self.is_independent else 0.25):
            last.directives.insert(0, "%independent cases")

    def _hoist(self, case):
        """With one case in a file, its directives may as well stand above it."""
        if not any(directive.startswith(("%each", "%for ")) for directive in case.directives):
            self.file.top += [d for d in case.directives if not d.startswith(_FOR_A_CASE_ONLY)]
            case.directives = [d for d in case.directives if d.startswith(_FOR_A_CASE_ONLY)]


def generate(seed, suites=1, files=2, scenes_in_a_file=3, more_scenes=(), is_independent=False):
    """A corpus below `gate/`, with up to so many files in a suite and scenes in a file."""
    return Maker(seed, more_scenes, is_independent).build(suites, files, scenes_in_a_file)


def is_corpus_file(path):
    path = PurePosixPath(path)
    return path.suffix in (".txt", ".md") and "fixture" not in path.parts
