//! The graph says what it does not know, and names the tests to run.

use crate::sandbox::{Run, Sandbox};

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox
}

fn commit(sandbox: &Sandbox) {
    for words in ["init", "add .", "-c user.name=a -c user.email=a@example.com commit -m first"] {
        Run::of(sandbox.command("git").args(words.split(' '))).exits(0);
    }
}

fn committed(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = project(files);
    commit(&sandbox);
    sandbox
}

#[test]
fn callers_counts_the_other_uses_and_the_mentions_it_cannot_explain() {
    let sandbox = project(&[
        ("a.py", "def tidy(x): pass\n# tidy is old\nmap(tidy, [])\ntidy(1)\ngetattr(a, 'tidy')\n"),
        ("README.md", "Call tidy.\n"),
    ]);
    sandbox
        .local_line("graph callers tidy")
        .shows("1 call, resolved; refs lists 1 other use\n")
        .shows("1 line with the name and no edge, such as strings (all with cctx grep -w tidy): a.py:5\n");
}

#[test]
fn field_keys_and_ruby_symbols_are_references() {
    let go = "package a\ntype State struct{ Base int }\nconst Base = 1\nvar s = &State{Base: 2}\nvar m = map[int]State{Base: {Base: 3}}\n";
    let sandbox =
        project(&[("a.go", go), ("o.rb", "class Order\n  before_save :stamp\n  def stamp\n  end\nend\n")]);
    sandbox.local_line("graph refs State.Base").shows("2 references: 1 resolved, 1 name-only");
    sandbox.local_line("graph refs a.go:3").shows("1 reference, resolved").shows(" 5 m");
    sandbox.local_line("graph refs stamp").shows("before_save :stamp");
}

#[test]
fn implementations_are_declared_or_in_go_have_the_methods() {
    let sandbox = project(&[
        (
            "a.py",
            "class Base:\n    def run(self): pass\nclass Mid(Base): pass\nclass Leaf(Mid):\n    def run(self): pass\nclass Other:\n    def run(self): Base()\n",
        ),
        (
            "src/lib.rs",
            "trait Loud { fn shout(&self); }\nstruct Bell;\nimpl Loud for Bell {\n    fn shout(&self) {}\n}\n",
        ),
        (
            "a.go",
            "package a\ntype Door interface {\n\tOpen()\n\tShut()\n}\ntype Gate struct{}\nfunc (g Gate) Open() {}\nfunc (g Gate) Shut() {}\ntype Hole struct{}\nfunc (h Hole) Open() {}\nfunc (h Hole) Door() {}\n",
        ),
    ]);
    sandbox
        .local_line("graph implementations Base")
        .shows("2 implementations, resolved")
        .shows("class Leaf(Mid)")
        .hides("Other");
    sandbox
        .local_line("graph implementations Base.run")
        .shows("1 implementation, resolved")
        .shows(" 5 Leaf.run");
    sandbox.local_line("graph implementations Loud").shows("impl Loud for Bell");
    sandbox.local_line("graph implementations Loud.shout").shows(" 4 Bell.shout");
    sandbox.local_line("graph implementations Door").shows("Gate [name-only]").hides("Hole");
}

#[test]
fn impact_names_the_tests_that_run_code_without_naming_it() {
    let sandbox = project(&[
        (
            "lib.py",
            "def opened(): pass\ndef at_import(): pass\ndef prepared(): pass\ndef dead(): pass\nclass Lock:\n    def __enter__(self): opened()\n",
        ),
        ("setup.py", "import lib\nlib.at_import()\n"),
        ("tests/test_lock.py", "from lib import Lock\ndef test_it():\n    with Lock(): pass\n"),
        ("tests/test_setup.py", "import setup\ndef test_it(): pass\n"),
        ("tests/slow/conftest.py", "import lib\n@fixture(autouse=True)\ndef always(): lib.prepared()\n"),
        ("tests/slow/test_slow.py", "def test_it(): pass\n"),
    ]);
    let tests =
        |name: &str| sandbox.local_line(&format!("graph impact {name} --json")).json()["tests"].to_string();
    assert_eq!(tests("opened"), r#"["tests/test_lock.py"]"#);
    assert_eq!(tests("at_import"), r#"["tests/test_setup.py"]"#);
    assert_eq!(tests("prepared"), r#"["tests/slow/test_slow.py"]"#);
    sandbox.local_line("graph impact dead").exits(1).shows("no test was found that reaches it");
}

#[test]
fn impact_of_a_diff_starts_from_the_changed_lines() {
    let sandbox = project(&[
        ("lib.py", "def a():\n    return 1\ndef b():\n    return 2\ndef c():\n    return 3\n"),
        ("test_a.py", "import lib\ndef test_a(): lib.a()\n"),
        ("test_b.py", "import lib\ndef test_b(): lib.b()\n"),
        ("test_c.py", "from lib import c\ndef test_c(): c()\n"),
    ]);
    sandbox.local_line("graph impact --diff").fails_with("cannot compare with `HEAD`");
    commit(&sandbox);
    sandbox.local_line("graph impact --diff").exits(1).shows("0 changed symbols since HEAD");
    sandbox.write("lib.py", "def a():\r\n    return 5\r\ndef b():\r\n    return 2\r\n");
    sandbox.write("settings.json", "{}");
    let answer = sandbox
        .local_line("graph impact --diff")
        .exits(0)
        .shows("1 changed symbol since HEAD")
        .hides("test_b");
    let answer = answer.shows("tests in test_a.py\n").shows("1 removed name still in use: c in test_c.py");
    answer.shows("1 changed file with no code to follow: settings.json");
    sandbox.local_line("graph impact --diff=--output=x").fails_with("cannot compare");
}

#[test]
fn context_names_a_methods_type_and_shows_source_before_stubs() {
    let sandbox = project(&[
        (
            "a.py",
            "class Shelf:\n    def lend(self): pass\nclass Desk:\n    def lend(self): pass\ndef job(api):\n    api.fetch()\n",
        ),
        ("tests/test_a.py", "class A:\n    def fetch(self): pass\nclass B:\n    def fetch(self): pass\n"),
        ("a.kt", "package k\nclass Till { fun open() {} }\ninfix fun Int.percentOf(n: Int) = n\n"),
    ]);
    sandbox.local_line("context lend").shows("[Shelf.lend]\n2:").shows("[Desk.lend]\n4:");
    sandbox.local_line("context fetch").shows("a.py\n5\tdef job(api):\n6:    api.fetch()\ntests/test_a.py\n");
    sandbox.local_line("outline a.kt").shows("3 symbols").shows("class Till").shows("percentOf");
}

#[test]
fn impact_follows_conventions_reflection_and_strings() {
    let library = "class Codec:\n    def dumps(self): pass\n    def spare(self): pass\n\
        class Walker:\n    def walk(self, kind): getattr(self, 'on_' + kind)()\n\
        class Printer(Walker):\n    def on_name(self): pass\n\
        def helper(): pass\ndef compile(): return 'helper()'\n\
        def unused(codec: Codec, printer: Printer):\n    codec.dumps(); codec.spare(); printer.on_name()\n";
    let sandbox = project(&[
        ("lib.py", library),
        ("test_codec.py", "import lib, signer\ndef test_it(): signer.sign(lib.Codec())\n"),
        ("test_printer.py", "import lib\ndef test_it(): lib.Printer().walk('name')\n"),
        ("test_compile.py", "import lib\ndef test_it(): exec(lib.compile())\n"),
    ]);
    let tests =
        |name: &str| sandbox.local_line(&format!("graph impact {name} --json")).json()["tests"].to_string();
    assert_eq!(tests("dumps"), r#"["test_codec.py"]"#);
    assert_eq!(tests("on_name"), r#"["test_printer.py"]"#);
    assert_eq!(tests("helper"), r#"["test_compile.py"]"#);
    assert_eq!(tests("spare"), "[]");
}

#[test]
fn callers_lists_a_rust_function_that_is_handed_over() {
    let sandbox = project(&[("lib.rs", "fn tidy() {}\nfn a() { tidy() }\nfn b() { all().map(tidy) }\n")]);
    sandbox.local_line("graph callers tidy").shows("2 calls, resolved; in 1 it is only taken as a value\n");
}

#[test]
fn less_usual_spellings_of_a_call_are_calls() {
    let module = "export function tag(s) {}\nexport class K {\n  constructor() {}\n  static make() { return new this() }\n}\n";
    let user = "import { tag } from './m'\ntag`x`\ntag.call(null, 1)\nasync function f() { (await import('./m')).tag(2) }\n";
    let kotlin = "class Till {\n  fun open() {}\n}\nfun <T> List<T>.second() = this[1]\n\
        fun use(t: Till, l: List<Int>) {\n  t.apply { open() }\n  l.second()\n}\n";
    let sandbox = project(&[("m.ts", module), ("u.ts", user), ("a.kt", kotlin)]);
    sandbox.local_line("graph callers tag").shows("3 calls: 2 resolved, 1 name-only");
    sandbox.local_line("graph callers K.constructor").shows("1 call, resolved");
    sandbox.local_line("graph callers Till.open").shows("t.apply { open() }");
    sandbox.local_line("graph callees use").shows("7 -> a.kt:4");
}

#[test]
fn a_diff_follows_a_changed_import() {
    let sandbox = committed(&[
        ("lib.py", "from fast import pack\ndef a(): return pack()\ndef b(): pass\n"),
        ("test_a.py", "import lib\ndef test_a(): lib.a()\n"),
        ("test_b.py", "import lib\ndef test_b(): lib.b()\n"),
    ]);
    sandbox.write("lib.py", "from slow import pack\ndef a(): return pack()\ndef b(): pass\n");
    sandbox
        .local_line("graph impact --diff")
        .shows("tests in test_a.py\n")
        .shows("an import: test_b.py\n")
        .shows("1 file changed outside any symbol, followed only through imports: lib.py");
}

#[test]
fn a_diff_tells_comments_from_code_that_looks_like_them() {
    let python = "def a(h):\n    return (2\n        * h)\ndef b(h):\n    return (h\n        // 2)\ndef c():\n    # 2\n    pass\n";
    let c = "#ifndef N\n#  define N 4\n#endif\nint n(void) { return N; }\n";
    let sandbox =
        committed(&[("a.py", python), ("a.c", c), ("tests/test_n.c", "void test_n(void) { n(); }\n")]);
    sandbox.write("a.py", python.replace("* h", "* h * h").replace("// 2", "// 3").replace("# 2", "# 3"));
    sandbox.local_line("graph impact --diff").shows("2 changed symbols").hides("def c");
    sandbox.write("a.c", c.replace('4', "0"));
    sandbox.local_line("graph impact --diff").shows("tests/test_n.c");
}

#[test]
fn a_diff_follows_moved_modules_and_removed_constants() {
    let sandbox = committed(&[
        ("a.py", "def f(): pass\n"),
        ("k.py", "X = 1\n"),
        ("test_a.py", "import a\ndef test_a(): a.f()\n"),
        ("test_k.py", "from k import X\ndef test_k(): assert X\n"),
    ]);
    Run::of(sandbox.command("git").args(["mv", "a.py", "b.py"])).exits(0);
    sandbox.write("k.py", "Y = 1\n");
    sandbox
        .local_line("graph impact --diff")
        .shows("test_a.py")
        .shows("X in test_k.py")
        .shows("1 deleted file followed only through imports and removed names: a.py")
        .hides("no code to follow");
}

#[test]
fn a_value_from_either_of_two_branches_may_be_of_both_types() {
    let python = "class A:\n    def run(self): pass\nclass B:\n    def run(self): pass\n\
        class S:\n    def __init__(self, f):\n        if f: self.x = A()\n        else: self.x = B()\n    def go(self): self.x.run()\n\
        def local(f):\n    y = A()\n    if f:\n        y = B()\n    y.run()\n\
        def pick(f):\n    if f: return A()\n    return B()\ndef result(): pick(1).run()\n\
        def in_turn():\n    z = A()\n    z.run()\n    z = B()\n    z.run()\n\
        if FLAG:\n    shared = A()\nelse:\n    shared = B()\ndef outer(): shared.run()\n";
    let script = "class C { run() {} }\nclass D { run() {} }\n\
        function go(f) { let x = new C(); if (f) { x = new D() } x.run() }\n\
        function typed(f) { let t: C; if (f) { t = make() } t.run() }\n";
    let sandbox = project(&[("a.py", python), ("a.ts", script)]);
    sandbox.local_line("graph callers C.run").shows("2 calls: 1 resolved, 1 name-only");
    sandbox.local_line("graph callers D.run").shows("1 call: 0 resolved, 1 name-only");
    sandbox.local_line("graph callers A.run").shows("5 calls: 1 resolved, 4 name-only");
    sandbox.local_line("graph callers B.run").shows("5 calls: 1 resolved, 4 name-only");
}

#[test]
fn a_python_protocol_is_implemented_by_having_its_methods() {
    let source = "from typing import Protocol\nclass P(Protocol):\n    def put(self): ...\n\
        class Disk:\n    def put(self): pass\nclass Other: pass\ndef save(p: P): p.put()\n";
    let sandbox = project(&[("a.py", source)]);
    sandbox.local_line("graph callers Disk.put").shows("save [name-only]");
    sandbox.local_line("graph implementations P").shows("Disk [name-only]").hides("Other");
}

#[test]
fn impact_follows_go_init_and_says_which_tests_it_cannot_see() {
    let sandbox = project(&[
        ("a.go", "package m\nfunc build() {}\nfunc init() { build() }\n"),
        ("b.go", "package m\nfunc four() {}\n"),
        ("a_test.go", "package m\nfunc TestT() { four() }\n"),
        (
            "lib.rs",
            "/// ```\n/// two();\n/// ```\npub fn two() {}\npub fn three() {}\n#[test]\nfn t() { three() }\n",
        ),
    ]);
    sandbox.local_line("graph impact build").shows("a_test.go");
    sandbox.local_line("graph impact two").shows("by a route's path, as a doctest or at start-up");
    sandbox.local_line("graph impact three").shows("tests in lib.rs\n");
    sandbox.local_line("graph impact four").exits(0).shows("a_test.go").hides("doctest");
}

#[test]
fn unreadable_methods_of_a_route_are_any() {
    let source = "from flask import Flask\napp = Flask(__name__)\n@app.route('/m', methods=M)\ndef m(): pass\n\
        @app.route('/n', methods=['GET', other])\ndef n(): pass\n@app.route('/o')\ndef o(): pass\n";
    project(&[("app.py", source)]).local_line("map").shows("ANY /m").shows("ANY /n").shows("GET /o");
}

#[test]
fn a_test_block_is_no_near_symbol() {
    let sandbox = project(&[("a.test.js", "describe('thing', () => { it('x', () => {}) })\n")]);
    sandbox.local_line("graph def thing").shows("no definition of thing").hides("nearest");
}

#[test]
fn a_half_done_rename_counts_the_files_that_are_left() {
    let user = "from lib import old\ndef run(): old()\n";
    let sandbox = committed(&[("lib.py", "def old(): pass\n"), ("a.py", user), ("b.py", user)]);
    sandbox.write("lib.py", "def fresh(): pass\n");
    sandbox.local_line("graph impact --diff").shows("1 removed name still in use: old in 2 files such as ");
    sandbox.write("a.py", user.replace("old", "fresh"));
    sandbox
        .local_line("graph refs old")
        .exits(1)
        .shows("no definition of old in this project, though it is used in b.py;");
    sandbox.local_line("graph refs a.py#fresh").exits(1).shows("no definition of fresh in a.py;");
}

#[test]
fn refs_leads_to_every_line_that_a_rename_must_change() {
    let source = "from typing import overload\n@overload\ndef tidy(x: int): ...\ndef tidy(x): pass\n# tidy is old\ntidy(1)\n";
    let sandbox = project(&[("a.py", source), ("README.md", "Call tidy.\n")]);
    sandbox
        .local_line("graph refs tidy")
        .shows("def tidy(x: int)")
        .shows("def tidy(x)\n")
        .shows("2 lines with the name in a comment or a document (all with cctx grep -w tidy): ")
        .shows("README.md:1")
        .shows("a.py:5");
    sandbox.local_line("graph callers tidy").exits(0).shows("1 call").hides("README.md");
}

#[test]
fn a_go_symbol_may_be_spelled_as_its_users_and_its_traces_spell_it() {
    let source = "package shop\ntype Cart struct{}\nfunc (c *Cart) Add() {}\nfunc Open() {}\n";
    let sandbox = project(&[("go.mod", "module example.com/shop\n"), ("a.go", source)]);
    for (symbol, line) in
        [("shop.Open", 4), ("example.com/shop.Open", 4), ("(*Cart).Add", 3), ("shop.(*Cart).Add", 3)]
    {
        sandbox.local_line(&format!("graph def {symbol}")).exits(0).shows(&format!("a.go:{line}"));
    }
    sandbox.local_line("graph def os.Open").exits(1);
}

#[test]
fn impact_names_only_files_that_a_runner_collects() {
    let sandbox = project(&[
        ("shop.py", "def total(): pass\n"),
        ("tests/sample_app.py", "from shop import total\ndef make(): total()\n"),
        ("tests/test_app.py", "from tests.sample_app import make\ndef test_it(): make()\n"),
    ]);
    let answer = sandbox.local(&["graph", "impact", "total", "--json"]).exits(0).json();
    assert_eq!(answer["tests"], serde_json::json!(["tests/test_app.py"]));
}
