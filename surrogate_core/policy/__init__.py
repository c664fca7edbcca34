"""From effects and money to a decision. All of it is arithmetic."""
