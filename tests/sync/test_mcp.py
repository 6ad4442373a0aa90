import httpx

from tests.support.mcp_client import talk


def test_another_agent_searches_and_adds_with_its_users_rights(embedded):
    shop, other = embedded.new_project(), embedded.new_project()
    other.call("cto.saveMemory", {"fact": "The bells are a secret"})
    names, saved, found, foreign = talk(
        embedded,
        shop.add_user("mcp-member", "member"),
        ("saveMemory", {"fact": "Bells are free", "via": "person"}),
        ("searchMemory", {"query": "bell", "project": "shop"}),
        ("searchMemory", {"query": "bell", "project": other.project_id}),
    )
    assert (names[:4], saved["saved"]) == (["listProjects", "searchMemory", "readMemory", "saveMemory"], True)
    assert [(row["author"], row["quote"]) for row in found["rows"]] == [("mcp-member", "Bells are free")]
    assert ("name exactly one of yours" in foreign, str(other.root) in foreign) == (True, False)
    assert shop.call("cto.listFacts")["facts"][0]["via"] == "agent"

    _, refused, read = talk(
        embedded, shop.add_user("mcp-viewer", "viewer"), ("saveMemory", {"fact": "No"}), ("readMemory", {})
    )
    assert ("needs the member role" in refused, "- Bells are free" in read["memory"]) == (True, True)


def test_it_needs_a_token_and_the_servers_own_origin(embedded):
    def status(**headers):
        return httpx.post(f"{embedded.url}/mcp", json={}, headers=headers, trust_env=False).status_code

    token = f"Bearer {embedded.token}"
    assert [status(), status(Authorization="Bearer wrong")] == [401, 401]
    assert [
        status(Authorization=token, Origin="https://example.com"),
        status(Authorization=token, Host="example.com"),
    ] == [403, 403]
