"""The session store that services.py installs."""

import asyncio
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from google.adk.errors import StaleSessionError
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.events import Event, EventActions
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types

from weatherkit.sessions import event_cache, open_local_store, transactions
from weatherkit.sessions.store import LocalSessionService
from weatherkit.turn import get_content_text

SESSION_KEY = {"app_name": "app", "session_id": "chat"}


def make_event(text="hello", **state):
    return Event(
        author="user", content=types.UserContent(text), actions=EventActions(state_delta=state)
    )


def count_rows(table):
    with closing(sqlite3.connect("sessions.db")) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.fixture
def store():
    return LocalSessionService("sessions.db")


def test_concurrent_writes_share_commits_and_are_all_persisted(store, monkeypatch):
    connections, statements, connect = [], [], sqlite3.connect

    def connect_and_trace(*arguments, **options):
        connections.append(connection := connect(*arguments, **options))
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_and_trace)

    async def run_scenario(user):
        session = await store.create_session(**SESSION_KEY, user_id=user)
        for _ in range(3):
            await store.append_event(session, make_event())

    async def run_concurrent_users():
        users = ["cancelled", "0", *map(str, range(40))]
        tasks = [asyncio.create_task(run_scenario(user)) for user in users]
        await asyncio.sleep(0)
        tasks[0].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    failures = [type(outcome) for outcome in asyncio.run(run_concurrent_users()) if outcome]
    assert failures == [asyncio.CancelledError, AlreadyExistsError]
    assert (len(connections), 0 < statements.count("COMMIT") <= 8) == (1, True)
    assert count_rows("events") == 120


def test_overlapping_writes_are_on_disk_when_they_return(store):
    async def run_scenario():
        session = await store.create_session(**SESSION_KEY, user_id="ann")
        await asyncio.gather(*(store.append_event(session, make_event()) for _ in range(2)))
        return count_rows("events")

    assert asyncio.run(run_scenario()) == 2


def test_store_follows_a_restored_backup(store):
    key = {**SESSION_KEY, "user_id": "ann"}

    async def run_scenario():
        session = await store.create_session(**key)
        shutil.copyfile("sessions.db", "backup.db")
        await store.append_event(session, make_event("lost"))
        Path("backup.db").replace("sessions.db")
        await store.append_event(await store.get_session(**key), make_event("kept"))
        return (await store.get_session(**key)).events

    assert [get_content_text(event.content) for event in asyncio.run(run_scenario())] == ["kept"]


def test_deleted_session_is_overwritten_in_the_file(store):
    async def run_scenario():
        session = await store.create_session(**SESSION_KEY, user_id="ann")
        await store.append_event(session, make_event("private text"))
        assert b"private text" in Path("sessions.db").read_bytes()
        await store.delete_session(**SESSION_KEY, user_id="ann")

    asyncio.run(run_scenario())
    assert b"private text" not in Path("sessions.db").read_bytes()


def test_store_does_not_use_default_executor(store):
    release = threading.Event()

    async def run_scenario():
        tools = [asyncio.create_task(asyncio.to_thread(release.wait, 60)) for _ in range(40)]
        await asyncio.sleep(0)
        await store.create_session(**SESSION_KEY, user_id="ann")
        still_busy = not any(item.done() for item in tools)
        release.set()
        return still_busy

    assert asyncio.run(run_scenario())


def test_failed_operation_rolls_back_only_its_own_changes(store):
    async def run_scenario():
        ann, bob = [
            await store.create_session(**SESSION_KEY, user_id=user) for user in ("ann", "bob")
        ]
        duplicate = make_event(**{"user:home": "Oslo"})
        writes = (
            store.append_events(ann, [duplicate, duplicate]),
            store.append_event(bob, make_event()),
        )
        return await asyncio.gather(*writes, return_exceptions=True)

    assert [type(item) for item in asyncio.run(run_scenario())] == [sqlite3.IntegrityError, Event]
    assert (count_rows("events"), count_rows("user_states")) == (1, 0)


@pytest.mark.parametrize("first", [SqliteSessionService, LocalSessionService])
@pytest.mark.parametrize("second", [SqliteSessionService, LocalSessionService])
def test_files_are_interchangeable_with_adk_store(first, second):
    async def append_message(store, text):
        session = await store.get_session(**SESSION_KEY, user_id="ann")
        session = session or await store.create_session(**SESSION_KEY, user_id="ann")
        await store.append_event(session, make_event(text, **{f"user:{text}": 1}))
        assert len((await store.list_sessions(app_name="app")).sessions) == 1
        return await store.get_session(**SESSION_KEY, user_id="ann")

    asyncio.run(append_message(first("sessions.db"), "你好"))
    session = asyncio.run(append_message(second("sessions.db"), "again"))
    assert [item.content.parts[0].text for item in session.events] == ["你好", "again"]
    assert session.state == {"user:你好": 1, "user:again": 1}


def test_reads_proceed_and_writes_time_out_concurrently_under_external_lock(store, monkeypatch):
    monkeypatch.setattr(transactions, "BUSY_TIMEOUT_SECONDS", 1.0)

    async def run_concurrent_users():
        sessions = [await store.create_session(**SESSION_KEY, user_id=str(n)) for n in range(8)]
        with closing(sqlite3.connect("sessions.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            start_time = time.monotonic()
            writes = [
                asyncio.create_task(store.append_event(item, make_event())) for item in sessions
            ]
            assert await store.get_session(**SESSION_KEY, user_id="0")
            assert not any(write.done() for write in writes)
            outcomes = await asyncio.gather(*writes, return_exceptions=True)
            assert time.monotonic() - start_time < 7  # sequentially they would take 8 s
        await store.append_event(sessions[0], make_event())
        return outcomes

    assert {str(outcome) for outcome in asyncio.run(run_concurrent_users())} == {
        "database is locked"
    }
    assert count_rows("events") == 1


def test_results_match_adk_store():
    async def run_scenario(store):
        key = {"app_name": "app", "user_id": "ann"}
        state = {"a": {"x": 1}, "app:b": 2**70, "user:c": 0.1 + 0.2, "temp:d": 1}
        session = await store.create_session(**key, session_id=" chat ", state=state)
        snapshots, start = [session.model_copy(deep=True)], time.time() + 1
        deltas = [{"a": {"y": None}}, {"user:c": None, "temp:e": 2}, {"app:f": b"x", "g": {1}}, {}]
        for index, delta in enumerate(deltas):
            event = make_event(str(index), **delta)
            event.id, event.author, event.partial = str(index), "agent", index == 3
            event.timestamp = start + index
            await store.append_event(session, event)
        snapshots.append(session)
        for options in [
            {},
            {"after_timestamp": start + 1},
            *({"num_recent_events": n} for n in (0, 2, 9)),
        ]:
            config = GetSessionConfig(**options)
            snapshots.append(await store.get_session(**key, session_id="chat ", config=config))
        assert await store.get_session(**key, session_id="absent") is None
        assert await store.get_user_state(**key) == {"c": None}
        return [
            (item.id, item.state, [(event.id, event.actions) for event in item.events])
            for item in snapshots
        ]

    expected = asyncio.run(run_scenario(SqliteSessionService("adk.db")))
    assert asyncio.run(run_scenario(LocalSessionService("sessions.db"))) == expected


def test_agent_event_on_stale_session_raises(store):
    async def run_scenario():
        session = await store.create_session(**SESSION_KEY, user_id="ann")
        stale_session = session.model_copy(deep=True)
        await store.append_event(session, make_event())
        with pytest.raises(StaleSessionError):
            await store.append_event(stale_session, Event(author="agent"))

    asyncio.run(run_scenario())
    assert count_rows("events") == 1


def test_event_cache_follows_changes_by_another_process(store, monkeypatch):
    monkeypatch.setattr(event_cache, "COPIED_EVENT_COUNT", 2)
    other_store, key = SqliteSessionService("sessions.db"), {**SESSION_KEY, "user_id": "ann"}

    async def append_and_load(session, texts):
        await other_store.append_events(session, [make_event(text) for text in texts])
        return (await store.get_session(**key)).events

    async def run_scenario():
        session = await other_store.create_session(**key)
        loads = [await append_and_load(session, texts) for texts in ("abcd", "", "efg")]
        await other_store.delete_session(**key)
        return [*loads, await append_and_load(await other_store.create_session(**key), "uvwxyz")]

    loads = asyncio.run(run_scenario())
    texts = ["".join(get_content_text(event.content) for event in events) for events in loads]
    assert texts == ["abcd", "abcd", "abcdefg", "uvwxyz"]
    assert [old is new for old, new in zip(*loads[:2], strict=True)] == [True, True, False, False]


def test_change_to_a_loaded_event_does_not_reach_the_next_load(store):
    key = {**SESSION_KEY, "user_id": "ann"}
    result = types.Part.from_function_response(name="list_tasks", response={"tasks": ["milk"]})

    def get_tasks(session):
        return session.events[0].get_function_responses()[0].response["tasks"]

    async def run_scenario():
        session = await store.create_session(**key)
        await store.append_event(session, Event(author="agent", content=types.UserContent(result)))
        get_tasks(await store.get_session(**key)).append("eggs")
        return await store.get_session(**key)

    assert get_tasks(asyncio.run(run_scenario())) == ["milk"]


def test_existing_store_becomes_private():
    Path(".adk/artifacts").mkdir(parents=True)
    Path(".adk/session.db").touch()
    paths = [Path(".adk"), *sorted(Path(".adk").iterdir())]
    for path in paths:
        path.chmod(0o755)
    open_local_store(base_dir=".")
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o700, 0o600]
