"""How a tool is declared and run, and how its outputs reach their places. It knows no subject."""
