"""Speech into text, on this machine, with Whisper."""
