from seq2seq_hf.cli import main

main()
