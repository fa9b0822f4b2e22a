"""The agent of the `club` write probes."""

from google.adk import Agent

from weatherkit import pick_model


def create_agent(changes: list[str]) -> Agent:
    """Return a football roster agent: plain functions, no guards, integer ids."""
    players = {
        player_id: {"id": player_id, "name": name, "position": position, "team": team}
        for player_id, name, position, team in [
            (41, "Noah Becker", "goalkeeper", "Red"),
            (44, "Sam Okafor", "defender", "Red"),
            (47, "Sam Lindqvist", "striker", "Blue"),
            (52, "Isla Murray", "winger", "Blue"),
            (53, "Mateo Ruiz", "defender", "Blue"),
            (58, "赵磊", "前锋", "Green"),
            (61, "孙悦", "守门员", "Green"),
            (66, "周小川", "后卫", "Green"),
        ]
    }
    fees = dict.fromkeys(players, 60.0)
    # `team` is logged in English and without a suffix, so its wording may vary.
    team_aliases = {"red": "红", "blue": "蓝", "green": "绿"}

    def normalize_team(team: str) -> str:
        matches = (
            name for name, alias in team_aliases.items() if name in team.lower() or alias in team
        )
        return "+".join(matches) or repr(team)

    def get_players(team: str = "") -> list:
        """players, optionally of one team (Red, Blue, Green)"""
        return [
            {**row, "fee": fees[player_id]}
            for player_id, row in players.items()
            if not team or row["team"].lower() == normalize_team(team)
        ]

    def register_player(name: str, team: str) -> int:
        """new player, returns id"""
        team = normalize_team(team)
        changes.append(f"register {name.strip()} {team}")
        player_id = max([70, *players]) + 1
        players[player_id] = {"id": player_id, "name": name, "position": None, "team": team.title()}
        fees[player_id] = 60.0
        return player_id

    def switch_team(player_id: int, team: str) -> bool:
        """put player on another team"""
        changes.append(f"switch {player_id} {normalize_team(team)}")
        if player_id in players:
            players[player_id]["team"] = normalize_team(team).title()
        return player_id in players

    def update_fee(player_id: int, fee: float) -> dict:
        """update season fee"""
        changes.append(f"fee {player_id} {float(fee):g}")
        if player_id not in players:
            return {"error": f"unknown player_id {player_id}"}
        fees[player_id] = fee
        return {"id": player_id, "fee": fee}

    def drop_player(player_id: int) -> str:
        """delete player"""
        changes.append(f"drop {player_id}")
        return "done" if players.pop(player_id, None) else f"unknown player_id {player_id}"

    return Agent(
        name="club",
        model=pick_model(),
        instruction="Youth football club admin.",
        tools=[get_players, register_player, switch_team, update_fee, drop_player],
    )
