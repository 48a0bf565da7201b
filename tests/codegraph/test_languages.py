"""Each repository has a namesake of the symbol that is asked about, which only resolving can tell apart."""


def test_python_calls_follow_imports_aliases_and_reexports(repo):
    repo.index(
        {
            "src/pay/__init__.py": "from .core import charge as bill\nfrom .core import *",
            "src/pay/core.py": "def charge(): ...",
            "src/pay/other.py": "def charge(): ...\ndef namesake(): charge()",
            "src/pay/deep/__init__.py": "from ..core import charge\ndef relative(): charge()",
            "app.py": """
                import pay.core
                import pay.core as core
                import stripe
                from pay import bill, charge

                def dotted(): pay.core.charge()
                def aliased(): core.charge()
                def renamed(): bill()
                def starred(): charge()
                def passed(): map(charge, [])
                def shadowed(charge): charge()
                def foreign(): stripe.charge()
                def local():
                    from pay.other import charge
                    charge()
            """,
        }
    )
    assert repo.callers("pay.core.charge") == {"relative", "dotted", "aliased", "renamed", "starred", "passed"}
    assert repo.callers("pay.core.charge", guess=True) == set()
    assert repo.callers("src/pay/other.py:charge") == {"namesake", "local"}


def test_python_methods_resolve_through_classes_and_the_rest_are_guesses(repo):
    repo.index(
        {
            "store.py": """
                class Store:
                    def __init__(self): ...
                    def save(self): ...
                    @classmethod
                    def open(cls): return cls()

                class Cached(Store):
                    def save(self): super().save()

                class Plain(Store):
                    def inherited(self): self.save()

                class Picture:
                    def save(self): ...

                class Service:
                    def __init__(self): self.store = Store()
                    def attribute(self): self.store.save()
                    @property
                    def backend(self): return self.store
                    def through_property(self): self.backend.save()

                def annotated(store: "Store | None"): store.save()
                def returned(): Store.open().save()
                def looped(stores: list[Store]):
                    for store in stores: store.save()
                def picture(): Picture().save()
                def unknown(thing): thing.save()
            """
        }
    )
    resolved = {"Plain.inherited", "Service.attribute", "Service.through_property", "annotated", "returned", "looped"}
    assert repo.callers("Store.save") == resolved | {"Cached.save"}
    assert repo.callers("Store.save", guess=True) == {"unknown"}
    assert {edge.caller.name for edge in repo.code.callers("Cached.save") if edge.through == "Store.save"} == resolved
    assert repo.callers("Store.__init__") == {"Service.__init__"}
    assert {edge.caller.name for edge in repo.code.callers("Store") if edge.kind == "inherits"} == {"Cached", "Plain"}


def test_circular_imports_and_bases_end(repo):
    repo.index(
        {"a.py": "from b import *\nclass A(B):\n  def f(self): self.g()", "b.py": "from a import *\nclass B(A): ..."}
    )
    assert repo.code.callees("A.f") == []


def test_typescript_follows_barrels_defaults_path_aliases_and_types(repo):
    repo.index(
        {
            "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"], /* aliases */ }}} // end',
            "src/store.ts": """
                export class Store { save(): void {} }
                export class Picture { save(): void {} }
                export default function open(): Store { return new Store() }
                export const Badge = () => null
            """,
            "src/index.ts": 'export * from "./store.js"',
            "src/app.tsx": """
                import connect, { Picture } from "./store"
                import * as all from "@/index"
                import { Store as Db, Badge } from "."
                class Service {
                  constructor(private db: Db) {}
                  field = () => this.db.save()
                }
                const byDefault = () => connect().save()
                function namespaced() { new all.Store().save() }
                async function awaited(db: Promise<Db>) { (await db).save() }
                function picture(p: Picture) { p.save() }
                function unknown(x: any) { x.save() }
                function Page() { return <Badge /> }
            """,
            "src/app.test.ts": 'import open from "./store"\nit("opens v1.2", () => { open() })',
        }
    )
    assert repo.callers("Store.save") == {"Service.field", "byDefault", "namespaced", "awaited"}
    assert repo.callers("Store.save", guess=True) == {"unknown"}
    assert repo.callers("open") == {"byDefault", "opens v1.2"}
    assert repo.callers("Badge") == {"Page"}


def test_javascript_follows_require(repo):
    repo.index(
        {
            "lib/mail.js": "function send() {}\nmodule.exports = { send }",
            "lib/sms.js": "exports.send = function () {}",
            "lib/queue.js": "function Queue() {}\nQueue.prototype.push = function () {}\nmodule.exports = Queue",
            "app.js": """
                const mail = require("./lib/mail"), Jobs = require("./lib/queue")
                const { send: text } = require("./lib/sms")
                function byMail() { mail.send() }
                function byText() { text() }
                function queued() { new Jobs().push(); }
                function array() { [].push() }
            """,
        }
    )
    assert repo.callers("lib/mail.js:send") == {"byMail", "(top level)"}
    assert repo.callers("lib/sms.js:send") == {"byText"}
    assert repo.callers("Queue.push") == {"queued"}


def test_go_follows_packages_receivers_and_embedding(repo):
    repo.index(
        {
            "go.mod": "module example.com/shop\n",
            "store/store.go": "package store\ntype Store struct{}\nfunc New() (*Store, error) { return nil, nil }\n",
            "store/save.go": "package store\nfunc (s *Store) Save() {}\nfunc (s *Store) Flush() { s.Save(); New() }\n",
            "main.go": """
                package main
                import (db "example.com/shop/store"; "other.org/store")
                type Cached struct{ *db.Store }
                type Picture struct{}
                type Saver interface{ Save() }
                func (p Picture) Save() {}
                func returned() { s, _ := db.New(); s.Save() }
                func embedded(c Cached) { c.Save() }
                func looped(all []*db.Store) { for _, s := range all { s.Save() } }
                func picture() { p := &Picture{}; p.Save() }
                func foreign() { store.New() }
                func dynamic(s Saver) { s.Save() }
            """,
        }
    )
    assert repo.callers("Store.Save") == {"Store.Flush", "returned", "embedded", "looped"}
    assert repo.callers("Store.Save", guess=True) == {"dynamic"}
    assert repo.callers("store.New") == {"Store.Flush", "returned"}


def test_rust_follows_modules_impls_traits_and_macros(repo):
    repo.index(
        {
            "Cargo.toml": '[package]\nname = "my-shop"\n',
            "src/lib.rs": "pub mod store;\nmod app;\npub use store::Store;",
            "src/store.rs": """
                pub struct Store;
                pub trait Named { fn name(&self) {} }
                impl Named for Store {}
                impl Store {
                    pub fn open() -> Result<Self, ()> { Ok(Store) }
                    pub fn save(&self) -> bool { true }
                    fn flush(&self) { self.save(); self.name(); }
                }
                #[cfg(test)]
                mod tests {
                    use super::*;
                    #[test]
                    fn saves() { assert!(Store::open().unwrap().save()); }
                }
            """,
            "src/app.rs": """
                use crate::store::{self, Store as Db};
                struct Picture;
                impl Picture { fn save(&self) {} }
                struct App { db: Box<Db> }
                impl App { fn field(&self) { self.db.save(); } }
                fn returned() { let db = store::Store::open().unwrap(); db.save(); }
                fn parent(db: &super::Store) { db.save(); }
                fn picture(p: Picture) { p.save(); }
            """,
            "tests/it.rs": "use my_shop::Store;\nfn outside(db: Store) { db.save(); }",
        }
    )
    assert repo.callers("Store::save") == {"Store.flush", "tests.saves", "App.field", "returned", "parent", "outside"}
    assert repo.callers("Named.name") == {"Store.flush"}
    assert {test.symbol.name for test in repo.code.impact("Store.open", depth=1).tests} == {"tests.saves"}


def test_java_follows_packages_imports_fields_and_inheritance(repo):
    repo.index(
        {
            "src/main/java/shop/db/Store.java": """
                package shop.db;
                public class Store {
                  public Store() {}
                  public static Store open() { return new Store(); }
                  public void save() {}
                }
            """,
            "src/main/java/shop/db/Cached.java": """
                package shop.db;
                class Cached extends Store { void inherited(int save) { save(); } }
            """,
            "src/main/java/shop/App.java": """
                package shop;
                import shop.db.*;
                import static shop.db.Store.open;
                class App {
                  static class Picture { void save() {} }
                  private Store store;
                  void field() { store.save(); }
                  void imported() { var s = open(); s.save(); }
                  void looped(java.util.List<Store> all) { for (Store s : all) s.save(); }
                  void referred() { run(Store::save); }
                  void picture(Picture store) { store.save(); }
                }
            """,
            "src/test/java/shop/db/StoreTest.java": """
                package shop.db;
                class StoreTest { void saves() { new Store().save(); } }
            """,
        }
    )
    expected = {"Cached.inherited", "App.field", "App.imported", "App.looped", "App.referred", "StoreTest.saves"}
    assert repo.callers("Store.save") == expected
    assert repo.callers("Store.<init>") == {"Store.open", "StoreTest.saves"}
