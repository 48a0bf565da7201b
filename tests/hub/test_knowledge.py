import re

import pytest


@pytest.fixture
def wiki(api, write):
    write("wiki/ledger.md", "# Ledger\n\nDouble entries, picked up by the next [[settlement]].\n")
    write("wiki/settlement.md", "# Settlement\n\nCard payments settle after two working days.\n")
    write("wiki/secret.md", "---\nagent: scout\n---\n# Secret\n\nAbout settlement and the [[ledger]].\n")
    return lambda tool, **params: api("tools/call", knowledge_id="wiki-agentmem", tool_name=tool, params=params)


@pytest.fixture
def code(api, payments):
    graph = re.search(r"(cg-\w{8}) \(payments\)", api.send("tools/list", knowledge_id="cg-00000000").text)[1]
    return lambda tool, **params: api.send("tools/call", knowledge_id=graph, tool_name=tool, params=params)


def test_tools_are_listed_with_their_parameters_and_need_no_bearer(api):
    body, headers = {"knowledge_id": "wiki-agentmem"}, {"x-tdai-service-id": "tests"}
    data = api.client.post("/v3/tools/list", json=body, headers=headers).json()["data"]
    tools = {tool["name"]: tool for tool in data["tools"]}
    assert (data["type"], data["status"]) == ("wiki", "ready")
    assert all(tool["description"] for tool in tools.values())
    assert tools["search"]["params"]["query"]["required"]
    assert tools["search"]["params"]["limit"].items() >= {"type": "integer", "default": 20, "required": False}.items()


def test_the_wiki_is_searched_read_and_drawn_without_what_the_agent_may_not_see(wiki):
    found = wiki("search", query="settlement")
    edges = [{"source": "wiki/ledger.md", "target": "wiki/settlement.md"}]
    assert sorted(result["title"] for result in found["results"]) == ["Ledger", "Settlement"]
    assert found["links"] == wiki("get_graph")["edges"] == edges
    assert len(wiki("list_pages")["items"]) == 2
    page, *missing = wiki("read_page", refs=["ledger", "secret", "../MEMORY.md"])["items"]
    assert "Double entries" in page["content"]
    assert [item.keys() for item in missing] == [{"ref", "not_found"}] * 2


def test_only_the_wikis_own_documents_are_read_raw(wiki, memory, tmp_path):
    (tmp_path / "fees.md").write_text("# Fees\n\nThe provider takes 1.4 percent of each card payment.\n")
    memory.wiki.add(tmp_path / "fees.md")
    [source] = wiki("list_raw")["items"]
    found, other = wiki("read_raw", filenames=[source["filename"], str(memory.root / "agentmem.yaml")])["items"]
    assert "1.4 percent" in found["content"] and other["not_found"]


@pytest.mark.parametrize(("tool", "params", "status"), [("drop", {}, 403), ("_pages", {}, 403), ("search", {}, 400)])
def test_an_unknown_tool_or_a_missing_parameter_is_refused(api, tool, params, status):
    assert api.send("tools/call", knowledge_id="wiki-agentmem", tool_name=tool, params=params).status_code == status


def test_each_code_tool_answers_in_text(code):
    for tool, params, expected in [
        ("search", {"query": "post entry"}, "pay/ledger.py:1"),
        ("explore", {"query": "post_entry", "maxFiles": 1}, "return amount"),
        ("callers", {"symbol": "post_entry"}, "refund -> post_entry"),
        ("callees", {"symbol": "test_refund"}, "test_refund -> refund"),
        ("impact", {"symbol": "post_entry"}, "test_refund"),
        ("node", {"symbol": "refund", "includeCode": True, "file": "refunds.py"}, "post_entry(-amount)"),
        ("status", {}, "3 files"),
        ("files", {"path": "pay", "pattern": "*.py"}, "pay/\n  ledger.py\n  refunds.py"),
    ]:
        data = code(tool, **params).json()["data"]
        assert expected in data["text"] and not data["isError"], tool


def test_a_code_tools_failure_is_status_500_with_code_0(code):
    response = code("callers", symbol="nowhere")
    assert (response.status_code, response.json()["code"], response.json()["data"]["isError"]) == (500, 0, True)
