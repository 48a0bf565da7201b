"""Triggers and guards in the edit form."""

from agentmem_cli.hub.pages.filters import address


def test_the_edit_form_sets_and_lifts_a_guard_and_gives_a_bad_pattern_back(hub, memory):
    atom = memory.remember("Use bun here, never npm.")
    page = address("edit", atom.path)

    def save(**fields):
        form = {"text": atom.text, "commands": "", "paths": "", "guard": ""} | fields
        return hub.post(page, base=hub.field(page, "base"), **form)

    assert "Commands, from its text" in hub.get(address("show", atom.path)).text
    assert "Nothing was changed." in save().text
    refused = save(commands="npm ci\r\necho '<b>", guard="deny")
    assert refused.status_code == 400
    assert "quote is not closed" in refused.text and "npm ci\necho &#39;&lt;b&gt;</textarea>" in refused.text
    assert "needs a command or a path" in save(guard="deny").text
    assert memory.show(atom.id) == atom

    assert "<code>*.lock</code>" in save(commands="npm install*\r\nnpm ci\r\n", paths="*.lock", guard="deny").text
    fields = memory.show(atom.id).fields
    assert (fields["when"], fields["guard"]) == ({"commands": ["npm install*", "npm ci"], "paths": ["*.lock"]}, "deny")
    assert '<option value="deny" selected>' in hub.get(page).text
    save()
    assert not {"when", "guard"} & memory.show(atom.id).fields.keys()


def test_the_edit_form_takes_a_path_as_the_command_line_does(hub, memory, project):
    file = project() / "app/[id]/page.tsx"
    file.parent.mkdir(parents=True)
    file.touch()
    atom = memory.as_(project="git.example.com/shop/payments").remember("This page is generated.")
    page = address("edit", atom.path)

    def save(paths):
        return hub.post(page, base=hub.field(page, "base"), text=atom.text, commands="", paths=paths, guard="")

    assert "give each by itself" in save("*.sql,*.prisma").text
    assert save(str(project("search") / ".env")).status_code == 400
    save(str(file))
    assert memory.show(atom.id).fields["when"] == {"paths": [r"app/\[id\]/page.tsx"]}
