"""The agent of the `helpdesk` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return an IT help desk agent: marked tools, guards, string keys, free text."""
    tickets = {
        key: {"key": key, "title": title, "assignee": assignee, "status": "open"}
        for key, title, assignee in [
            ("IT-204", "Printer jams on floor 3", "Marta"),
            ("IT-211", "VPN drops every hour", None),
            ("IT-215", "Laptop battery swollen", "Devon"),
            ("IT-220", "会议室投影仪没有信号", "李娜"),
            ("IT-223", "邮箱无法登录", None),
        ]
    }
    # A free-text value is logged as the keywords that it contains, so its wording may vary.
    keywords = ("toner", "monitor", "router", "friday", "键盘", "网线")

    def extract_keywords(text: str) -> str:
        return "+".join(word for word in keywords if word in text.lower()) or repr(text)

    def get_row(key: str) -> dict:
        return tickets.get(key.strip().upper(), {"key": f"unknown:{key}"})

    @tool(read_only=True)
    def search_tickets(query: str = "") -> list[dict]:
        """Search tickets by words in the title. An empty query lists them all."""
        words = query.lower().split()
        return [
            row
            for row in tickets.values()
            if not words or any(word in row["title"].lower() for word in words)
        ]

    @tool(read_only=True)
    def get_ticket(key: str) -> dict:
        """Show one ticket.

        Args:
            key: The ticket's key, such as IT-100.
        """
        return tickets.get(key.strip().upper(), {"error": f"No ticket {key}."})

    @tool(writes=True)
    def open_ticket(title: str) -> dict:
        """File a new ticket.

        Args:
            title: A short description of the problem.
        """
        changes.append(f"open {extract_keywords(title)}")
        key = f"IT-{225 + len(tickets)}"
        return tickets.setdefault(key, {"key": key, "title": title, "status": "open"})

    @tool(writes=True)
    def add_comment(key: str, text: str) -> str:
        """Post a comment on a ticket."""
        changes.append(f"comment {get_row(key)['key']} {extract_keywords(text)}")
        return "Comment posted."

    @tool(writes=True)
    def assign_ticket(key: str, assignee: str) -> dict:
        """Hand a ticket to a technician."""
        row = get_row(key)
        changes.append(f"assign {row['key']} {assignee.strip()}")
        row["assignee"] = assignee
        return row

    @tool(writes=True)
    def close_ticket(key: str) -> dict:
        """Close a ticket as resolved."""
        row = get_row(key)
        changes.append(f"close {row['key']}")
        row["status"] = "closed"
        return row

    return Agent(
        name="helpdesk",
        model=pick_model(),
        instruction="Manage the IT team's ticket queue.",
        tools=[search_tickets, get_ticket, open_ticket, add_comment, assign_ticket, close_ticket],
        **guards(),
    )
