# The smallest tutorial: twelve words, spelled out. It needs no download.
#   seq2seq-hf train classic-words-en-zh --out FOLDER [--set model.cell=rnn]
source: en
target: zh
data:
  - - [man, 男人]
    - [black, 黑色]
    - [king, 国王]
    - [girl, 女孩]
    - [up, 上]
    - [high, 高]
    - [women, 女人]
    - [white, 白色]
    - [boy, 男孩]
    - [down, 下]
    - [low, 低]
    - [queen, 女王]
weak_at: anything but its twelve words
steps: 1000
level: character
model:
  cell: lstm
  hidden_size: 128
  embedding_size: 32
  encoder_layers: 1
  decoder_layers: 1
  attention: none
  start_from_encoder: true
  bidirectional: false
  residual: false
  feed_forward_ratio: 0
  tie_word_embeddings: false
  dropout: 0.1
optimizer: adamw # with no weight decay, this is Adam
learning_rate: 0.003
warmup: 0
decay: 0
embedding_rate_factor: 1
weight_decay: 0
label_smoothing: 0
batch_size: 12
num_beams: 1
augmentation:
  misspell: 0.5 # with twelve examples, nothing else teaches that a near spelling is the same word
  lone_words: 0
