"""Start the demo: `python app.py`."""

from seq2seq_hf.cli import main

if __name__ == "__main__":
    main(["app"])
