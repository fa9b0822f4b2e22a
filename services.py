"""`adk web` and `adk api_server` run this file before they open their stores.

It replaces the default session store with one that serves many users at once. From start-up, it
also keeps the stores private and deletes a session's artifacts with it. The file format is ADK's
own, so you can delete this file at any time.
"""

import gc

from google.adk.cli.utils import local_storage

from weatherkit.sessions import open_local_store

# ADK asks its service registry only about a --session_service_uri, so the default is replaced here.
local_storage.create_local_database_session_service = open_local_store

# At the default threshold, full collections take a tenth of a busy server's CPU time.
gc.set_threshold(10_000)
