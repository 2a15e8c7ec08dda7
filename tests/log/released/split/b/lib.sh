hello() { echo hi; }
