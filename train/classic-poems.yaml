# The poem tutorial: two plain layers, sampled from a first character.
#   seq2seq-hf train classic-poems --data TANG --out FOLDER [--set model.cell=gru]
#   seq2seq-hf poem --model FOLDER --form free --start 春
task: poem
cleaning:
  min_poem_characters: 5
  max_poem_characters: 79
minutes: 5
vocab_size: 6000
prompts: { title: 0, keyword: 0, form: 0 }
model:
  cell: lstm
  hidden_size: 128
  decoder_layers: 2
  reads_line_above: false
  self_attention_heads: 0
  residual: false
  feed_forward_ratio: 0
  tie_word_embeddings: false
  dropout: 0
optimizer: adamw # with no weight decay, this is Adam
learning_rate: 0.01
warmup: 0
decay: 0
embedding_rate_factor: 1
weight_decay: 0
label_smoothing: 0
sampled_softmax: 0
batch_size: 64
