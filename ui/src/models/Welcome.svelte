<h1>Welcome to Bezel</h1>
