"""What tests, assertions and hooks look like in each language. To add one, give it a row."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

import tree_sitter
import tree_sitter_bash
import tree_sitter_go
import tree_sitter_java
import tree_sitter_python
import tree_sitter_ruby
import tree_sitter_rust
import tree_sitter_typescript

CPU_SECONDS = 3
_CHUNK = 4096


@dataclass(frozen=True)
class Language:
    """The fields but the first are regular expressions. All but `test` are matched with `syntax.code_of`."""

    grammar: Callable[[], object]
    test: str
    """Found in the head of a test, or of a group of tests."""
    assertion: str
    """The start of a statement that asserts."""
    hook: str
    """Found in a declaration that takes effect though no old test names it."""
    reaches_others: str
    """Found in code that can stop or change other tests, even from within a new one."""
    picks_tests: str = r"(?!)"
    """Found in code that decides which tests of other files run."""

    def parse(self, content: bytes) -> tree_sitter.Node:
        """Return the root, or raise a ValueError if the text is not all valid."""
        text = content.decode("utf-8-sig").replace("\r\n", "\n").rstrip() + "\n"
        if self is SHELL:
            text = _BATS_TEST.sub(lambda found: f"test_{found[1].encode().hex()}() {{", text)
        parser = tree_sitter.Parser(tree_sitter.Language(self.grammar()))
        if not _is_parsed_in_time(parser, source := text.encode()):
            raise ValueError("The file can't be parsed.")
        return parser.parse(source).root_node  # only a tree that was made from bytes gives its text quickly


def _is_parsed_in_time(parser: tree_sitter.Parser, source: bytes) -> bool:
    """Whether the text is valid. Some odd texts take a parser minutes, so it is given no more once its time is up."""
    deadline = time.thread_time() + CPU_SECONDS
    tree = parser.parse(lambda at, _: source[at : at + _CHUNK] if time.thread_time() < deadline else b"")
    return time.thread_time() < deadline and not tree.root_node.has_error


_BATS_TEST = re.compile(r"^@test +(.+?) *\{ *$", re.MULTILINE)
PYTHON = Language(
    tree_sitter_python.language,
    test=r"(?m)^\s*(?:(?:async )?def test|class (?:\w*Test|\w+\(.*Test))",
    assertion=r"assert|(?:[\w.]+\.)assert\w*\(|with (?:pytest\.(?:raises|warns)|self\.assert\w+)\(",
    hook=r"""(?x)(?:\A|def[ ]|import[ ]|as[ ])(?:pytest(?:mark|_\w+)|(?:async)?(?i:set_?up|tear_?down)\w*|load_tests
        |__test__|collect_ignore\w*|failureException|_call\w+)\b|(?:\A|def[ ])__\w+__
        |def[ ](?:run|fail|subTest|assert[A-Z]\w*)\(self
        |fixture\([^)]*\bname=""",
    reaches_others=r"""(?x)\bautouse\b|\b(?:os\._exit|sys\.exit|pytest\.exit|atexit|allow_module_level)\b|\bglobal[ ]
        |(?<![\w.])(?:exit|quit|setattr|delattr|globals)\(|\bsys\.modules\[""",
)
_JAVASCRIPT = {
    "test": r"""(?x)\A(?:await[ ])?(?:describe|context|suite|it|test|specify|(?:t|Deno)\.test)
        (?:\.(?:describe|concurrent|serial|sequential|skip|todo|failing))*(?:\(\s*["'`]|\.(?:each|for|skipIf|runIf)\b)""",
    "assertion": r"(?:await ?)?(?:assert|expect|should|t\.(?:assert|is|not|true|false|deepEqual|equal|ok|throws))",
    "hook": r"(?!)",
    "picks_tests": r"\b(?:describe|context|suite|it|test|specify)(?:\.\w+)*\.only\b|(?<![\w.])f(?:it|describe)\(\"",
    "reaches_others": r"""(?x)\bonly:|\bprocess\.(?:exit|abort|reallyExit)\(|\bprocess\.exitCode=|\beval\(
        |\b(?:jest|vi)\.(?:mock|doMock|unstable_mockModule|hoisted)\(|\bmock\.module\(|\bexpect\.extend\(""",
}
TYPESCRIPT = Language(tree_sitter_typescript.language_typescript, **_JAVASCRIPT)
JAVASCRIPT = Language(tree_sitter_typescript.language_tsx, **_JAVASCRIPT)
GO = Language(
    tree_sitter_go.language,
    test=r"\Afunc (?:\([^)]*\) )?(?:Test|Benchmark|Example|Fuzz)|\A\w+\.Run\(\"",
    assertion=r"(?:assert|require)\w*[.(]|if\b[^{]*\{\w+\.(?:Error|Fatal)f?\([^{}]*\)\}\Z",
    hook=r"\Afunc(?:\([^)]*\)| )(?:init|Setup\w*|TearDown\w*|(?:Before|After)Test)\(",
    reaches_others=r"\b(?:os|syscall)\.Exit\(|\bflag\.Set\(",
    picks_tests=r"\bfunc TestMain\(",
)
RUST = Language(
    tree_sitter_rust.language,
    test=r"(?m)^#\[(?:(?:\w+::)*(?:test|rstest|test_case)\b|cfg\((?:all\()?test\b)",
    assertion=r"(?:\w+::)*(?:debug_)?assert\w*!",
    hook=r"#\[(?:\w+::)*(?:ctor|macro_use|global_allocator)",
    reaches_others=r"\bprocess::exit\(",
)
RUBY = Language(
    tree_sitter_ruby.language,
    test=r"\A(?:def test_|class \S*Test|(?:RSpec\.)?(?:describe|context|it|specify|test|scenario)\b\s*[\w(\"':{])",
    assertion=r"assert|refute|expect[({]|is_expected",
    hook=r"\Adef (?:self\.|(?:(?:before|after)_)?(?:setup|teardown)\b|run\b|initialize\b|method_missing\b)",
    reaches_others=r"(?<![\w.])(?:exit|abort|at_exit)\b|\b(?:(?:class|module)_eval|define_method|RSpec\.configure)\b",
    picks_tests=r"(?<![\w.])(?:fit|fdescribe|fcontext)[ (\"]|:focus\b|\bfocus(?::true| def\b)",
)
JAVA = Language(
    tree_sitter_java.language,
    test=r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|Nested)\b|\Apublic void test",
    assertion=r"(?:Assert\w*\.)?(?:assert|verify\()",
    hook=r"\A[^{]*@(?:\w+\.)*(?:Before|After|Rule|ClassRule|RegisterExtension|Override|Mock|Spy)"
    r"|void (?:setUp|tearDown)\(",
    reaches_others=r"\bSystem\.exit\(|\.halt\(",
)
SHELL = Language(
    tree_sitter_bash.language,
    test=r"\A(?:function )?test\w+",
    assertion=r"(?:test\b|\[|grep\b|diff\b|cmp\b|assert)",
    hook=r"\A(?:function )?(?i:(?:oneTime)?(?:setup|teardown)\w*|suite)\b|\A(?:export )?[A-Z_]*(?:PATH|IFS|ENV|OPTS)=",
    reaches_others=r"\b(?:exit|return)\b(?! [1-9])|\b(?:trap|exec|eval|alias|kill)\b",
)
BY_SUFFIX = {
    ".py": PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".tsx"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".go": GO,
    ".rs": RUST,
    ".rb": RUBY,
    ".java": JAVA,
    **dict.fromkeys((".sh", ".bash", ".bats"), SHELL),
}
