"""t5-small in CTranslate2 int8, run in the peer's environment: a JSON job in and its result out, line by line."""

import json
import sys
import time
from pathlib import Path

import ctranslate2
from tokenizers import Tokenizer


def main() -> None:
    folder = Path(sys.argv[1])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    model = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
    for texts, beams, language, batch_size in map(json.loads, sys.stdin):
        start = time.process_time()
        sources = tokenizer.encode_batch([f"translate English to {language}: {text}" for text in texts])
        results = model.translate_batch(
            [source.tokens for source in sources], beam_size=beams, max_batch_size=batch_size
        )
        outputs = tokenizer.decode_batch([list(map(tokenizer.token_to_id, result.hypotheses[0])) for result in results])
        print(json.dumps([time.process_time() - start, outputs]), flush=True)


if __name__ == "__main__":
    main()
