"""Images as rows of features, through a frozen pretrained backbone."""
