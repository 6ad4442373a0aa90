import pytest

from adeproj.core.errors import InvalidArgument
from adeproj.sandbox.network.hosts import checked_host, covers, is_global


def test_an_entry_is_normalized():
    entries = {
        " Example.COM. ": "example.com",
        "*.Example.com:08443": "*.example.com:8443",
        "bücher.example": "xn--bcher-kva.example",
        "127.0.0.1:3000": "127.0.0.1:3000",
        "[0:0::1]:80": "[::1]:80",
    }
    assert {entry: checked_host(entry) for entry in entries} == entries


@pytest.mark.parametrize(
    "entry",
    [
        *("", "*", "*.", "a.*.example", "*example.com", "https://example.com", "example.com/path", "me@example.com"),
        *("example.com:0", "example.com:65536", "example.com:", "a b", "a..b", "-a.example", "::1", "[:]"),
        *("*.127.0.0.1", "127.1", "0x7f000001", f"{'a' * 64}.example"),
    ],
)
def test_anything_else_is_refused(entry):
    with pytest.raises(InvalidArgument, match="is not a host"):
        checked_host(entry)


def test_an_entry_covers_its_own_names_and_ports():
    asked = [("example.com", 80), ("example.com", 443), ("example.com", 22), ("a.b.example.com", 443)]
    asked += [("badexample.com", 443), ("example.com.test", 443)]
    assert [each for each in asked if covers("example.com", *each)] == asked[:2]
    assert [each for each in asked if covers("example.com:22", *each)] == [asked[2]]
    assert [each for each in asked if covers("*.example.com", *each)] == [asked[3]]


def test_a_private_address_is_not_global_in_any_spelling():
    private = ["127.0.0.1", "10.0.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1", "fe80::1"]
    private += ["::ffff:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"]
    assert [*filter(is_global, [*private, "1.2.3.4", "2600::1"])] == ["1.2.3.4", "2600::1"]
