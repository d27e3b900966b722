"""From `.ag` text to checked rules."""
