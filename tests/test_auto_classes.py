import pytest

from tests.toys import ROOT, run_python

IMPORT_PACKAGE = "import sys, seq2seq_hf\n"
IMPORT_AUTO_CLASSES = "from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer\n"
LOAD = """
tokenizer = AutoTokenizer.from_pretrained(f"{sys.argv[1]}/translator")
translator = AutoModelForSeq2SeqLM.from_pretrained(f"{sys.argv[1]}/translator")
print(type(translator).__name__, type(AutoModelForCausalLM.from_pretrained(f"{sys.argv[1]}/poet")).__name__)
"""


def test_import_loads_neither_torch_nor_transformers():
    assert run_python(IMPORT_PACKAGE + "print({'torch', 'transformers'} & sys.modules.keys())").strip() == "set()"


@pytest.mark.slow
@pytest.mark.parametrize("imports", [IMPORT_PACKAGE + IMPORT_AUTO_CLASSES, IMPORT_AUTO_CLASSES + IMPORT_PACKAGE])
def test_auto_classes_load_models_in_either_import_order(imports):
    assert run_python(imports + LOAD, ROOT / "tests/store/format-1").split() == ["RnnForSeq2SeqLM", "RnnForCausalLM"]
