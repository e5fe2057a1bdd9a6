"""Reads the files of tournament software as result sheets: tsh's `.t` and `.tsh`, and `.tou`.

Such a file has a line for each player, and names an opponent by their place in the division:

    .t      Ada Wren 1500 2 3; 454 402      A rating, the opponents, and then the scores
    .tou    Ada Wren 2454 2 1402 3          A score and an opponent for each round

So each game is written twice. Each line is parsed into a `PlayerLine`, and `paired` then makes one
`SheetRow` of the two halves, or a refused one if they disagree. The readers add their remarks on a
file to `notices`, as every reader of input does.
"""
