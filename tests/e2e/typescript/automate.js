// node automate.js STACK preview|up OPTIONS ENV_VARS, the last two as JSON: runs this project
// through Automation API. A failure prints the error that the caller gets, and exits with 1.

const { LocalWorkspace } = require("@pulumi/pulumi/automation");

async function main(stackName, command, options, envVars) {
    const stack = await LocalWorkspace.selectStack(
        { stackName, workDir: __dirname },
        { envVars: JSON.parse(envVars) },
    );
    console.log((await stack[command](JSON.parse(options))).stdout);
}

main(...process.argv.slice(2)).catch((error) => {
    console.log(error.message);
    process.exitCode = 1;
});
