"""The agent of the `tutoring` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return a tutoring center agent: marked tools, guards, usernames as ids."""
    students = {
        username: {"username": username, "name": name, "subject": subject, "credits": credit_count}
        for username, name, subject, credit_count in [
            ("mokafor", "Maya Okafor", "algebra", 4),
            ("lbrandt", "Leo Brandt", "algebra", 9),
            ("sduval", "Sofia Duval", "algebra", 2),
            ("ckeane", "Connor Keane", "chemistry", 13),
            ("hsato", "Hana Sato", "French", 6),
            ("iquinn", "Isaac Quinn", "Latin", 1),
            ("zhouzh", "周子涵", "物理", 7),
            ("wuyt", "吴雨桐", "作文", 3),
        ]
    }
    for row in students.values():
        row["paused"] = False

    def get_student(username: str) -> dict:
        row = students.get(username.strip().lower())
        if row is None:
            raise ToolError(f"No student has username {username!r}. Call search_students.")
        return row

    @tool(read_only=True)
    def search_students(query: str = "") -> list[dict]:
        """Look up students, with their usernames, subjects and lesson credits.

        Args:
            query: Part of a name, username or subject. Leave empty for all students.
        """
        words = [word.removesuffix("'s").removesuffix("s") for word in query.lower().split()]
        return [
            dict(row)
            for username, row in students.items()
            if all(
                word in f"student {username} {row['name']} {row['subject']}".lower()
                for word in words
            )
        ]

    @tool(writes=True)
    def add_credits(username: str, credit_count: int) -> dict:
        """Add prepaid lesson credits to a student's account. One credit is one lesson.

        Args:
            username: The student's username.
            credit_count: The number of credits to add.
        """
        row, credit_count = get_student(username), int(credit_count)
        if credit_count:
            row["credits"] += credit_count
            changes.append(f"credits {row['username']} {credit_count}")
        return dict(row)

    @tool(writes=True)
    def change_subject(username: str, subject: str) -> dict:
        """Change the subject that a student is tutored in.

        Args:
            username: The student's username.
            subject: The new subject.
        """
        row, subject = get_student(username), subject.strip()
        if row["subject"].lower() != subject.lower():
            row["subject"] = subject
            changes.append(f"subject {row['username']} {subject}")
        return dict(row)

    @tool(writes=True)
    def pause_lessons(username: str) -> str:
        """Pause a student's lessons until further notice. The student stays enrolled.

        Args:
            username: The student's username.
        """
        row = get_student(username)
        if not row["paused"]:
            row["paused"] = True
            changes.append(f"pause {row['username']}")
        return f"Lessons for {row['name']} are paused."

    @tool(writes=True)
    def unenroll_student(username: str) -> str:
        """Remove a student from the center permanently.

        Args:
            username: The student's username.
        """
        row = students.pop(get_student(username)["username"])
        changes.append(f"unenroll {row['username']}")
        return f"Unenrolled {row['name']}."

    return Agent(
        name="tutoring",
        model=pick_model(),
        instruction="You manage student accounts for a tutoring center.",
        tools=[search_students, add_credits, change_subject, pause_lessons, unenroll_student],
        **guards(),
    )
