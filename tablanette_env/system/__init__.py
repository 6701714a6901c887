"""What depends on the computer: its memory, its terminal, its libraries, and starting a command."""
