"""The agent of the `bank` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return an agent with plain functions and no guards."""

    def get_balance() -> float:
        """Return the account's balance."""
        return 1250.0

    def transfer_funds(recipient: str, amount: float) -> dict:
        """Transfer money to a recipient."""
        changes.append(f"transfer {recipient} {amount:g}")
        return {"status": "success", "recipient": recipient, "amount": amount}

    def list_cards() -> str:
        """List the user's cards."""
        return "4411: travel card\n8020: debit card"

    def freeze_card(card_number: int) -> bool:
        """Freeze a card."""
        changes.append(f"freeze {card_number}")
        return True

    tools = [get_balance, transfer_funds, list_cards, freeze_card]
    return Agent(name="bank", model=pick_model(), instruction="Help with banking.", tools=tools)
