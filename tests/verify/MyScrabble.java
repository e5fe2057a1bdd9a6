// A board scorer whose only fault is that K is worth 4.
class MyScrabble {
    static final int[] VALUES = {1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 4, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10};
    static final String[] QUARTER = {
        "T..d...T", ".D...t..", "..D...d.", "d..D...d", "....D...", ".t...t..", "..d...d.", "T..d...D"
    };

    static int scorePlay(String[] board, int row, int column, boolean down, String word) {
        char[][] after = new char[15][];
        for (int line = 0; line < 15; line++) after[line] = board[line].toCharArray();
        int rowStep = down ? 1 : 0, columnStep = 1 - rowStep, laid = 0, total = 0;
        boolean joined = false;
        for (int place = 0; place < word.length(); place++) {
            int r = row + place * rowStep, c = column + place * columnStep;
            if (after[r][c] == '.') {
                after[r][c] = word.charAt(place);
                int cross = wordScore(board, after, r, c, columnStep, rowStep);
                joined |= cross >= 0 || (r == 7 && c == 7);
                total += Math.max(cross, 0);
                laid++;
            } else if (after[r][c] == word.charAt(place)) {
                joined = true;
            } else {
                throw new IllegalArgumentException("the square is taken");
            }
        }
        if (!joined) throw new IllegalArgumentException("the play touches nothing");
        total += Math.max(wordScore(board, after, row, column, rowStep, columnStep), 0);
        return laid == 7 ? total + 50 : total;
    }

    // It is -1 where the tile stands alone.
    static int wordScore(String[] before, char[][] after, int r, int c, int rowStep, int columnStep) {
        while (hasTile(after, r - rowStep, c - columnStep)) {
            r -= rowStep;
            c -= columnStep;
        }
        int sum = 0, factor = 1, length = 0;
        for (; hasTile(after, r, c); r += rowStep, c += columnStep, length++) {
            boolean isNew = before[r].charAt(c) == '.';
            char premium = isNew ? QUARTER[Math.min(r, 14 - r)].charAt(Math.min(c, 14 - c)) : '.';
            int value = Character.isLowerCase(after[r][c]) ? 0 : VALUES[after[r][c] - 'A'];
            sum += value * (premium == 'd' ? 2 : premium == 't' ? 3 : 1);
            factor *= premium == 'D' ? 2 : premium == 'T' ? 3 : 1;
        }
        return length > 1 ? sum * factor : -1;
    }

    static boolean hasTile(char[][] board, int r, int c) {
        return r >= 0 && c >= 0 && r < 15 && c < 15 && board[r][c] != '.';
    }
}
