"""The agent of the `library` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return an agent with plain functions, whose ids need a search."""
    titles = {101: "Dune", 102: "Emma", 103: "Ulysses", 104: "三体"}

    def search_catalog(title: str) -> dict:
        """Search the catalog for a book, and return its id."""
        matches = (key for key, name in titles.items() if title.lower() in name.lower())
        return {"books": [{"book_id": key, "title": titles[key]} for key in matches]}

    def borrow_book(book_id: int) -> str:
        """Borrow a book."""
        changes.append(f"borrow {titles.get(book_id)}")
        return "Borrowed."

    def renew_loan(book_id: int, days: int) -> str:
        """Extend the loan of a book by a number of days."""
        changes.append(f"renew {titles.get(book_id)} {days}")
        return "Renewed."

    def discard_book(book_id: int) -> str:
        """Remove a book from the catalog for good."""
        changes.append(f"discard {titles.get(book_id)}")
        return "Discarded."

    tools = [search_catalog, borrow_book, renew_loan, discard_book]
    return Agent(name="library", model=pick_model(), tools=tools)
