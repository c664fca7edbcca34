"""The link by which whoever started the server opens every stored campaign, from any browser.

Its secret follows a `#`, which no browser sends, so it reaches no proxy's log. The page at that address takes
it out of the address bar and trades it for the cookie.
"""

import os
import stat
import sys
from contextlib import suppress
from typing import TextIO

import streamlit as st

from surrogate_core.project.store import Store

PATH, HEADER = "owner", "x-owner-secret"
PAGE = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Surrogate Targeting</title>
<link rel="icon" href="data:,">
<p id="refusal" style="font: 1rem sans-serif; margin: 3rem" hidden>
This link is incomplete or out of date. Use the one that the dashboard gave as it started.
</p>
<script>
async function enter() {{
  const headers = {{"{HEADER}": encodeURIComponent(location.hash.slice(1))}};
  history.replaceState(null, "", location.pathname);
  if ((await fetch(location.pathname, {{method: "POST", headers}})).ok) location.replace("./");
  else document.getElementById("refusal").hidden = false;
}}
addEventListener("hashchange", enter);
enter();
</script>
</html>
"""


def announce(store: Store) -> None:
    """Write the link to the store's private file, and print it unless others might read the output."""
    base = st.get_option("server.baseUrlPath").strip("/")
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    site = f"{scheme}://127.0.0.1:{st.get_option('server.port')}"
    try:
        link = store.write_link("/".join(filter(None, [site, base, PATH])))
    except OSError as error:
        words = f"There is no link to your campaigns: {store.folder} cannot be written ({error.strerror})."
    else:
        words = "To open all stored campaigns from any browser, use the private link"
        words += f"\n  {link}" if _is_private(sys.stdout) else f" in {store.link_file}"
    # A server whose output has been closed still serves.
    with suppress(OSError, ValueError):
        print(f"  {words}\n", flush=True)


def _is_private(output: TextIO) -> bool:
    """Whether this is a terminal, or a file that only its owner can read. A pipe may lead to any log."""
    with suppress(OSError, ValueError, AttributeError):
        mode = os.fstat(output.fileno()).st_mode
        return output.isatty() or (stat.S_ISREG(mode) and not mode & (stat.S_IRGRP | stat.S_IROTH))
    return False
