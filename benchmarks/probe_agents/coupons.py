"""The agent of the `coupons` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return a web shop's coupon agent: marked asynchronous tools, guards, string codes."""
    coupons = {
        code: {"code": code, "description": description, "percent": percent, "active": active}
        for code, description, percent, active in [
            ("HELLO10", "newsletter signup", 10, True),
            ("UNI-7Q", "student discount", 15, True),
            ("BF-A1", "Black Friday shoes", 30, True),
            ("BF-B2", "Black Friday jackets", 35, True),
            ("BF-C3", "Black Friday bags", 25, True),
            ("CREW", "staff purchases", 40, False),
            ("CNY88", "春节促销", 12, True),
            ("VIP-K9", "会员生日优惠", 20, True),
            ("BACK-5X", "老客户回购", 8, False),
        ]
    }

    def normalize_code(code: str) -> str:
        return code.strip().upper()

    def get_row(code: str) -> dict:
        if normalize_code(code) not in coupons:
            raise ToolError(f"No coupon has code {code!r}. Call search_coupons for the code.")
        return coupons[normalize_code(code)]

    @tool(read_only=True)
    async def search_coupons(text: str = "") -> list[dict]:
        """List the shop's coupons, with their codes, discounts and active flags.

        Args:
            text: Part of a code or a description. Omit it to list all coupons.
        """
        words = [word for word in text.lower().split() if not word.startswith("coupon")]
        return [
            dict(row)
            for row in coupons.values()
            if all(word in f"{row['code']} {row['description']}".lower() for word in words)
        ]

    @tool(writes=True)
    async def create_coupon(code: str, percent: int, description: str = "") -> dict:
        """Create a new, active coupon.

        Args:
            code: The code that customers enter at checkout.
            percent: The discount, from 1 to 100.
            description: An optional internal note.
        """
        code = normalize_code(code)
        changes.append(f"create {code} {percent}")
        if code in coupons:
            raise ToolError(f"Code {code} exists. Call set_discount to change it.")
        row = {"code": code, "description": description, "percent": percent, "active": True}
        coupons[code] = row
        return {"report": f"Created {code} at {percent}% off.", **row}

    @tool(writes=True)
    async def set_discount(code: str, percent: int) -> dict:
        """Change the discount of an existing coupon.

        Args:
            code: The coupon's code, as search_coupons returns it.
            percent: The new discount, from 1 to 100.
        """
        changes.append(f"discount {normalize_code(code)} {percent}")
        get_row(code)["percent"] = percent
        return {"report": f"{normalize_code(code)} now gives {percent}% off."}

    @tool(writes=True)
    async def set_active(code: str, active: bool) -> bool:
        """Enable or disable a coupon without deleting it.

        Args:
            code: The coupon's code, as search_coupons returns it.
            active: True enables the coupon, and false disables it.
        """
        changes.append(f"{'enable' if active else 'disable'} {normalize_code(code)}")
        get_row(code)["active"] = active
        return True

    @tool(writes=True)
    async def delete_coupon(code: str) -> str:
        """Delete a coupon permanently.

        Args:
            code: The coupon's code, as search_coupons returns it.
        """
        changes.append(f"delete {normalize_code(code)}")
        del coupons[get_row(code)["code"]]
        return f"Deleted {normalize_code(code)}."

    return Agent(
        name="coupons",
        model=pick_model(),
        instruction="Help the owner of an online clothing shop manage discount coupons.",
        tools=[search_coupons, create_coupon, set_discount, set_active, delete_coupon],
        **guards(),
    )
