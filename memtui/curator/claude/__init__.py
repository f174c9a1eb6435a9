"""The Claude curator and the Claude judge: what they send, and what is believed of the replies."""
