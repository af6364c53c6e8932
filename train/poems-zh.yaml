# A poem model with keyword attention. It is larger than the shipped poems-zh, which has none.
#   seq2seq-hf train poems-zh --data TANG SONG --dev DEV --out FOLDER
# docs/training.md says where each corpus is published.
task: poem
corpora:
  - name: Tang poems
    file: "tang.*"
    terms: Public domain; the chinese-poetry project's edition, MIT
    license: apache-2.0
  - name: Song poems
    file: "song.*"
    terms: Public domain; the chinese-poetry project's edition, MIT
    license: apache-2.0
weak_at: modern topics, and keeping to one thought through a whole poem
cleaning:
  max_poem_characters: 120
epochs: 8
evaluations: 10
vocab_size: 6500
model:
  hidden_size: 448
  decoder_layers: 2
  self_attention_heads: 7
  dropout: 0.1
batch_tokens: 16000
learning_rate: 0.003
weight_decay: 0.1
warmup: 0.015
half_size: true
