"""The agent of the `bakery` write probes."""

from google.adk import Agent

from weatherkit import guards, pick_model
from weatherkit.errors import ToolError
from weatherkit.toolcall import tool


def create_agent(changes: list[str]) -> Agent:
    """Return a bakery order agent: marked asynchronous tools, guards, integer ids."""
    orders = {
        order_id: {
            "order_id": order_id,
            "customer": customer,
            "item": item,
            "quantity": quantity,
            "paid": False,
        }
        for order_id, customer, item, quantity in [
            (312, "Priya", "croissant", 24),
            (315, "Tomasz", "sourdough loaf", 3),
            (316, "Helen", "carrot cake", 1),
            (319, "Helen", "blueberry muffin", 18),
            (323, "Omar", "baguette", 10),
            (327, "王芳", "蛋挞", 20),
            (330, "陈杰", "菠萝包", 8),
            (334, "陈杰", "月饼", 16),
        ]
    }
    # `item` is logged as the keywords that it contains, so its wording may vary.
    keywords = ("bagel", "scone", "brownie", "泡芙")

    def get_order(order_id: int) -> dict:
        if order_id not in orders:
            raise ToolError(f"No order has order_id {order_id}. Call find_orders for the id.")
        return orders[order_id]

    @tool(read_only=True)
    async def find_orders(query: str = "") -> dict:
        """Find open orders by customer or item.

        Args:
            query: A customer's name or an item. An empty query lists every order.
        """
        words = [word.removesuffix("'s").removesuffix("s") for word in query.lower().split()]
        matches = [
            dict(row)
            for row in orders.values()
            if all(word in f"{row['customer']} {row['item']}".lower() for word in words)
        ]
        lines = ["#{order_id} {customer}: {quantity} x {item}".format(**row) for row in matches]
        return {"report": "\n".join(lines) or "No matching orders.", "orders": matches}

    @tool(writes=True)
    async def create_order(customer: str, item: str, quantity: int) -> dict:
        """Create an order for a customer.

        Args:
            customer: The customer's name.
            item: The product to bake.
            quantity: The number of units.
        """
        logged_item = "+".join(word for word in keywords if word in item.lower()) or repr(item)
        changes.append(f"create {customer.strip()} {logged_item} {quantity}")
        order_id = max([340, *orders]) + 1
        row = {"order_id": order_id, "customer": customer, "item": item, "quantity": quantity}
        orders[order_id] = {**row, "paid": False}
        return {"report": f"Order {order_id}: {quantity} x {item} for {customer}.", **row}

    @tool(writes=True)
    async def change_quantity(order_id: int, quantity: int) -> str:
        """Change the quantity of an existing order.

        Args:
            order_id: The order's id, from find_orders.
            quantity: The new total number of units.
        """
        changes.append(f"quantity {order_id} {quantity}")
        get_order(order_id)["quantity"] = quantity
        return f"Order {order_id} is now for {quantity}."

    @tool(writes=True)
    async def mark_paid(order_id: int) -> str:
        """Record that an order is paid.

        Args:
            order_id: The order's id, from find_orders.
        """
        changes.append(f"paid {order_id}")
        get_order(order_id)["paid"] = True
        return f"Order {order_id} is paid."

    @tool(writes=True)
    async def delete_order(order_id: int) -> str:
        """Cancel an order and delete it.

        Args:
            order_id: The order's id, from find_orders.
        """
        changes.append(f"delete {order_id}")
        customer = get_order(order_id)["customer"]
        del orders[order_id]
        return f"Deleted order {order_id} for {customer}."

    return Agent(
        name="bakery",
        model=pick_model(),
        instruction="You manage the pre-orders of a small bakery for its counter staff.",
        tools=[find_orders, create_order, change_quantity, mark_paid, delete_order],
        **guards(),
    )
