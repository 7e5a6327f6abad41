"""The mapping grid: a draft of how a feed reads its files, edited by selecting cells."""
