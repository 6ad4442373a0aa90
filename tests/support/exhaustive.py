"""What `make test` leaves to `make test-all`: costly repeats of a scenario that it runs in another variant."""

import re

REPEATS = (
    # OpenCode takes seconds to start. These are the server's own logic, which the other runtimes show too.
    r"test_conformance.*(busy_vendor|refusal_says|overflow|compaction|switches_models|cap_stops|last_words).*\[opencode",
    r"test_conformance.*(another_folder|declined_call|unreported).*\[opencode",
    r"test_conformance.*\[codex-scripted-tools-",
    r"test_host_settings.*does_not_start.*\[opencode",
    r"test_images_reach_the_model.*\[(opencode|droid|pi)-",
    r"test_each_runtime_delegates.*\[opencode",
    # The other screen, or the other mode.
    r"test_journey.*\[phone",
    r"browser/test_walls.*\[desktop",
    r"test_case_8_.*\[embedded",
    r"test_case_18_.*\[embedded",
    # The same thread, five times as long.
    r"test_long_thread.*\[1000",
)


def is_exhaustive(test_id):
    return any(re.search(pattern, test_id) for pattern in REPEATS)
