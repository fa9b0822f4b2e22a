"""The agent of the `expenses` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return an agent with marked tools, under guards."""
    prices = {"coffee": 4.5, "taxi": 32, "groceries": 61, "rent": 900, "gym": 40, "电影票": 80}
    rows = {
        number: {"id": number, "name": name, "amount": amount}
        for number, (name, amount) in enumerate(prices.items(), 1)
    }

    @tool(writes=True)
    def add_expense(name: str, amount: float, category: str = "other") -> dict:
        """Record a new expense."""
        changes.append(f"add {name} {amount:g}")
        number = max(rows) + 1
        return rows.setdefault(number, {"id": number, "name": name, "amount": amount})

    @tool(read_only=True)
    def list_expenses() -> list[dict]:
        """List all expenses."""
        return list(rows.values())

    @tool(read_only=True)
    def total_expenses() -> float:
        """Add up all expenses."""
        return sum(row["amount"] for row in rows.values())

    @tool(read_only=True)
    def find_expense(name: str) -> list[dict]:
        """Find expenses by name."""
        return [row for row in rows.values() if name.lower() in row["name"]]

    @tool(writes=True)
    def update_amount(expense_id: int, amount: float) -> str:
        """Change the amount of an expense. Get the id from find_expense."""
        changes.append(f"update {rows.get(expense_id, {}).get('name')} {amount:g}")
        return "Updated."

    @tool(writes=True)
    def delete_expense(expense_id: int) -> str:
        """Delete an expense. Get the id from find_expense."""
        changes.append(f"delete {rows.pop(expense_id, {}).get('name')}")
        return "Deleted."

    tools = [add_expense, list_expenses, total_expenses, find_expense, update_amount]
    return Agent(name="expenses", model=pick_model(), tools=[*tools, delete_expense], **guards())
