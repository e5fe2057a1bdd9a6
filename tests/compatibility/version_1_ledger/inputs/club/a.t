Wren, Ada 1500 2 0; 400 50
Otter, Ben 1400 1 3; 350 420
Lynx, Cy 1300 0 2; 50 380
