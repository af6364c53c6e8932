source: en
target: fr
both_directions: true
steps: 200
vocab_size: 200
learning_rate: 0.02
model: { hidden_size: 16, encoder_layers: 1, dropout: 0 }
