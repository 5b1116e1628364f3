"""`gradcheck`: backprop's gradients against finite differences."""
