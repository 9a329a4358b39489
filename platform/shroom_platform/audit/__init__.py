"""Who changed rules, gold, teams or results, and who downloaded hidden gold."""
